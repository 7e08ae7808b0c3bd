// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/impl/parallel_for.hpp>

namespace Seira {

/// Runs `functor` over a count or a Kokkos policy, after the work already on the instance. The
/// policy is moved onto the instance with its other settings kept. The host waits only for a host
/// instance.
template <ExecutionSpace Exec, CountOrPolicy Work, KernelFunctor Functor>
void parallel_for(const Instance<Exec>& instance, const Label& label, const Work& work,
                  const Functor& functor) {
  if constexpr (Impl::Dispatchable<Exec, Work, Functor>::value) {
    const Impl::Call call{"parallel_for", label};
    Impl::run_for(instance, call, Impl::work_of(work, call), functor);
  }
}

/// The same without a label. The last argument takes the place of the call, for the checker.
template <ExecutionSpace Exec, CountOrPolicy Work, KernelFunctor Functor>
void parallel_for(const Instance<Exec>& instance, const Work& work, const Functor& functor,
                  const Label& place = "") {
  Seira::parallel_for(instance, place, work, functor);
}

}  // namespace Seira
