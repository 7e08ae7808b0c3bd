// SPDX-License-Identifier: Apache-2.0
#pragma once

// An exception that leaves an OpenMP region ends the program, so a wrapper around the functor
// carries it across.

#include <Seira/instance/impl/forwarding.hpp>

#include <atomic>
#include <cstddef>
#include <exception>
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

template <class Functor, class Holder>
class Catching {
 public:
  using source_type = Functor;

  /// `exception` is null for a team of several threads, whose barriers would wait for the one that
  /// threw.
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
  [[nodiscard]] KOKKOS_FUNCTION const Holder& holder() const { return m_holder; }

 private:
  Holder m_holder;
  FirstException* m_exception;
};

}  // namespace Seira::Impl
