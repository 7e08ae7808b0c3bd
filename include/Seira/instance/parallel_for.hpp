// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/launch.hpp>

#include <type_traits>
#include <utility>

namespace Seira {

namespace Impl {

/// An exception that leaves an OpenMP region ends the program, so it is carried across.
template <class Functor>
struct Catching {
  Functor functor;
  FirstException* exception;

  template <class... Args>
  void operator()(Args... args) const {
    try {
      functor(args...);
    } catch (...) {
      exception->capture();
    }
  }
};

}  // namespace Impl

/// Runs `functor` over a count or a Kokkos policy, after the work already on the instance. The
/// policy is moved onto the instance with its other settings kept. The host waits only for a host
/// instance.
template <ExecutionSpace Exec, CountOrPolicy Work, std::copy_constructible Functor>
void parallel_for(const Instance<Exec>& instance, const Label& label, const Work& work,
                  const Functor& functor) {
  const Impl::Call call{"parallel_for", label};
  const Impl::Operation operation(Impl::queue_of(instance), call);
  const Exec& exec = Impl::InstanceAccess::exec(instance);
  const auto policy = Impl::policy_on(exec, work, call);
  constexpr bool teams = Impl::TeamPolicyType<Work>;
  if constexpr (Impl::Backend<Exec>::catches && !teams) {
    Impl::FirstException exception;
    Impl::run_kernel(exec, teams, call, [&] {
      Kokkos::parallel_for(label.text(), policy, Impl::Catching<Functor>{functor, &exception});
    });
    exception.rethrow();
  } else {
    Impl::run_kernel(exec, teams, call,
                     [&] { Kokkos::parallel_for(label.text(), policy, functor); });
  }
}

}  // namespace Seira
