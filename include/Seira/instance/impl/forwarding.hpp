// SPDX-License-Identifier: Apache-2.0
#pragma once

// What a wrapper needs to stand in for a functor. It holds the functor, since not every class can
// be a base.

#include <Seira/backend/functor_analysis.hpp>

#include <cstddef>
#include <type_traits>

namespace Seira::Impl {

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
  [[nodiscard]] KOKKOS_FUNCTION const Functor& get_functor() const { return m_functor; }

 private:
  Functor m_functor;
};

/// Adds to a wrapper the members with which a functor may begin, join and end its values.
template <class Wrapper, class Analysis, class WorkTag>
class WithValues : public Wrapper {
  struct NoTag {};
  using Tag = std::conditional_t<std::is_void_v<WorkTag>, NoTag, WorkTag>;
  using Value = typename Analysis::value_type;
  using Ref = typename Analysis::reference_type;
  static constexpr bool is_array = std::is_pointer_v<Ref>;
  using ConstRef = std::conditional_t<is_array, const Value*, const Value&>;

 public:
  using value_type = std::conditional_t<is_array, Value[], Value>;

  template <class... Arguments>
  explicit WithValues(const typename Wrapper::source_type& source, Arguments... arguments)
      : Wrapper(source, arguments...), value_count(this->holder().length()) {}

  int value_count;

  KOKKOS_FUNCTION void init(Ref value) const { this->holder().init(address(value)); }
  KOKKOS_FUNCTION void join(Ref to, ConstRef from) const {
    this->holder().join(address(to), address(from));
  }
  KOKKOS_FUNCTION void final(Ref value) const { this->holder().final(address(value)); }
  KOKKOS_FUNCTION void init(Tag /*tag*/, Ref value) const { init(value); }
  KOKKOS_FUNCTION void join(Tag /*tag*/, Ref to, ConstRef from) const { join(to, from); }
  KOKKOS_FUNCTION void final(Tag /*tag*/, Ref value) const { final(value); }

 private:
  template <class T>
  static KOKKOS_FUNCTION auto address(T& value) {
    if constexpr (is_array)
      return value;
    else
      return __builtin_addressof(value);
  }
};

/// `Values` is from functor_analysis.hpp, or void if the functor's members have no say in them.
template <template <class, class> class Wrapper, class Values, class Policy, class Functor>
struct StandIn {
  using Analysis = typename Values::template Analysis<Policy, Functor>;
  using Holder = typename Analysis::Reducer;
  using type = WithValues<Wrapper<Functor, Holder>, Analysis, typename Policy::work_tag>;
};

template <template <class, class> class Wrapper, class Policy, class Functor>
struct StandIn<Wrapper, void, Policy, Functor> {
  using Holder = FunctorCopy<Functor>;
  using type = Wrapper<Functor, Holder>;
};

}  // namespace Seira::Impl
