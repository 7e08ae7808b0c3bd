// SPDX-License-Identifier: Apache-2.0
#pragma once

// An exception that leaves an OpenMP region ends the program, so a wrapper around the functor
// carries it across. The wrapper holds the functor, since not every class can be a base.

#include <Seira/backend/functor_analysis.hpp>

#include <atomic>
#include <cstddef>
#include <exception>
#include <type_traits>
#include <utility>

namespace Seira::Impl {

/// Keeps the first exception of a host kernel's threads for the thread that launched it.
class FirstException {
 public:
  void capture() noexcept {
    if (!m_taken.exchange(true)) m_exception = std::current_exception();
  }
  void rethrow() const {
    if (m_exception) std::rethrow_exception(m_exception);
  }

 private:
  std::atomic<bool> m_taken{false};
  std::exception_ptr m_exception;
};

/// Level-0 scratch that a Kokkos team functor asks for itself.
template <class Body>
std::size_t functor_scratch(const Body& body, int team_size) {
  if constexpr (requires { body.team_shmem_size(team_size); }) {
    return static_cast<std::size_t>(body.team_shmem_size(team_size));
  } else if constexpr (requires { body.shmem_size(team_size); }) {
    return static_cast<std::size_t>(body.shmem_size(team_size));
  } else {
    return 0;
  }
}

/// Holds a functor as `Analysis::Reducer` does.
template <class Functor>
class FunctorCopy {
 public:
  // NOLINTNEXTLINE(modernize-pass-by-value): a functor need not be movable
  explicit FunctorCopy(const Functor& functor) : m_functor(functor) {}
  [[nodiscard]] const Functor& get_functor() const { return m_functor; }

 private:
  Functor m_functor;
};

template <class Holder>
class Catching {
 public:
  /// `exception` is null for a team of several threads, whose barriers would wait for the one that
  /// threw.
  template <class Functor>
  Catching(const Functor& functor, FirstException* exception)
      : m_holder(functor), m_exception(exception) {}

  template <class... Args>
  void operator()(Args&&... args) const {
    try {
      m_holder.get_functor()(std::forward<Args>(args)...);
    } catch (...) {
      if (m_exception == nullptr) std::terminate();
      m_exception->capture();
    }
  }

  [[nodiscard]] std::size_t team_shmem_size(int team_size) const {
    return functor_scratch(m_holder.get_functor(), team_size);
  }

 protected:
  [[nodiscard]] const Holder& holder() const { return m_holder; }

 private:
  Holder m_holder;
  FirstException* m_exception;
};

/// The same for a functor whose own members may begin, join and end its values.
template <class Analysis, class WorkTag>
class CatchingWithValues : public Catching<typename Analysis::Reducer> {
  struct NoTag {};
  using Tag = std::conditional_t<std::is_void_v<WorkTag>, NoTag, WorkTag>;
  using Value = typename Analysis::value_type;
  using Ref = typename Analysis::reference_type;
  static constexpr bool is_array = std::is_pointer_v<Ref>;
  using ConstRef = std::conditional_t<is_array, const Value*, const Value&>;

 public:
  using value_type = std::conditional_t<is_array, Value[], Value>;
  using Catching<typename Analysis::Reducer>::Catching;

  int value_count = this->holder().length();

  void init(Ref value) const { this->holder().init(address(value)); }
  void join(Ref to, ConstRef from) const { this->holder().join(address(to), address(from)); }
  void final(Ref value) const { this->holder().final(address(value)); }
  void init(Tag /*tag*/, Ref value) const { init(value); }
  void join(Tag /*tag*/, Ref to, ConstRef from) const { join(to, from); }
  void final(Tag /*tag*/, Ref value) const { final(value); }

 private:
  template <class T>
  static auto address(T& value) {
    if constexpr (is_array)
      return value;
    else
      return std::addressof(value);
  }
};

/// `Values` is from functor_analysis.hpp, or void if the functor's members have no say in them.
template <class Values, class Policy, class Functor>
auto catching(const Functor& functor, FirstException* exception) {
  if constexpr (std::is_void_v<Values>) {
    return make_uncounted<Catching<FunctorCopy<Functor>>>(functor, exception);
  } else {
    using Analysis = typename Values::template Analysis<Policy, Functor>;
    return make_uncounted<CatchingWithValues<Analysis, typename Policy::work_tag>>(functor,
                                                                                   exception);
  }
}

}  // namespace Seira::Impl
