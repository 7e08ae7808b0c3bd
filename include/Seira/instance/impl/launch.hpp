// SPDX-License-Identifier: Apache-2.0
#pragma once

// What every dispatch shares: moving a policy onto the instance, and the rules of a launch.

#include <Seira/backend/policy.hpp>
#include <Seira/concepts.hpp>
#include <Seira/instance/instance.hpp>

#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <mutex>
#include <string>
#include <type_traits>
#include <utility>

namespace Seira::Impl {

template <class Exec>
using LongRange = Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>>;

template <std::integral Count>
std::int64_t checked_range_count(Count count, const Call& call) {
  if (std::cmp_less(+count, 0) || !std::in_range<std::int64_t>(+count)) {
    call.fail("the count is negative or absurd: " + std::to_string(count));
  }
  return static_cast<std::int64_t>(count);
}

template <class Exec, CountOrPolicy Work>
auto policy_on(const Exec& exec, const Work& work, const Call& call) {
  if constexpr (std::integral<Work>) {
    using Plain = LightRange<Exec>;
    if (!std::in_range<typename Plain::index_type>(checked_range_count(work, call))) {
      call.fail("the count " + std::to_string(work) +
                " is beyond the back end's default index type; pass a RangePolicy with "
                "Kokkos::IndexType<std::int64_t>");
    }
    return Plain(exec, 0, static_cast<typename Plain::index_type>(work));
  } else {
    static_assert(std::is_same_v<typename Work::execution_space, Exec>,
                  "Seira: the policy's execution space is not the instance's");
    Work policy = work;
    set_space(policy, exec);
    if constexpr (TeamPolicyType<Work> && !Backend<Exec>::asynchronous) {
      if (policy.team_size() > concurrency_of(exec)) {
        call.fail("the team size is " + std::to_string(policy.team_size()) +
                  ", but the instance has " + std::to_string(concurrency_of(exec)) + " threads");
      }
    }
    return without_constant_buffer(std::move(policy));
  }
}

/// Has the checker look into a kernel's functor, unless it is never called.
template <class Work, class Functor>
void search_kernel(Uses& uses, const Work& work, const Functor& functor) {
  if constexpr (std::integral<Work>) {
    if (work == 0) return;
  } else if constexpr (requires { work.begin() == work.end(); }) {
    if (work.begin() == work.end()) return;
  }
  uses.search(functor);
}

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

/// Calls `launch`, which starts a Kokkos kernel, within an `Operation` that the caller holds.
template <class Exec, class Launch>
void run_kernel(const Exec& exec, bool teams, const Call& call, const Launch& launch) {
  if constexpr (Backend<Exec>::asynchronous) {
    // Kokkos fills an unguarded table at a kernel's first launch.
    static std::atomic<bool> launched{false};
    static std::mutex first_launch;
    std::unique_lock lock(first_launch, std::defer_lock);
    if (!launched.load(std::memory_order_acquire)) lock.lock();
    launch();
    if (lock) launched.store(true, std::memory_order_release);
  } else {
    if (const char* obstacle = Backend<Exec>::launch_obstacle(exec, teams)) call.fail(obstacle);
    const KernelScope kernel;
    launch();
    Backend<Exec>::finish(exec, call.label);
  }
}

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

/// An exception that leaves an OpenMP region ends the program, so it is carried across. Kokkos
/// finds the functor's other members, such as `init` and `join`, through the base class.
template <class Functor>
struct Catching : Functor {
  /// Null for a team of several threads, whose barriers would wait for the one that threw.
  FirstException* seira_exception;

  template <class... Args>
  void operator()(Args&&... args) const {
    try {
      Functor::operator()(std::forward<Args>(args)...);
    } catch (...) {
      if (seira_exception == nullptr) throw;
      seira_exception->capture();
    }
  }
};

/// One operation that calls `launch(policy, functor)`. With `Wrap`, `launch` must accept a
/// `Catching` functor.
template <bool Wrap, class Exec, class Work, class Functor, class Launch>
void dispatch(const Instance<Exec>& instance, const Call& call, const Work& work,
              const Functor& functor, const Launch& launch) {
  const Operation operation(queue_of(instance), call);
  const Exec& exec = InstanceAccess::exec(instance);
  const auto policy = policy_on(exec, work, call);
  constexpr bool teams = TeamPolicyType<Work>;
  if constexpr (Wrap && Backend<Exec>::catches && std::is_class_v<Functor> &&
                !std::is_final_v<Functor>) {
    FirstException exception;
    Catching<Functor> catching{functor, &exception};
    if constexpr (teams) {
      if (policy.team_size() > 1) catching.seira_exception = nullptr;
    }
    run_kernel(exec, teams, call, [&] { launch(policy, catching); });
    exception.rethrow();
  } else {
    run_kernel(exec, teams, call, [&] { launch(policy, functor); });
  }
}

}  // namespace Seira::Impl
