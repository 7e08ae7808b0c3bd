// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/algorithms/impl/parallel_scan.hpp>
#include <Seira/algorithms/scan.hpp>
#include <Seira/instance/parallel_for.hpp>

namespace Seira {

/// `Kokkos::parallel_scan` over a count or a `RangePolicy`, in one pass, after the work already on
/// the instance. The functor is called at most twice for an index. With a total that is not a View
/// that the instance can reach, the call ends with a local fence.
template <ExecutionSpace Exec, CountOrPolicy Work, KernelFunctor Functor, ResultArgument... Total>
  requires(sizeof...(Total) <= 1)
void parallel_scan(const Instance<Exec>& instance, const Label& label, const Work& work,
                   const Functor& functor, Total&&... total) {
  if constexpr (Impl::Dispatchable<Exec, Work>::value) {
    const Impl::Call call{"parallel_scan", label};
    Impl::run_scan(instance, call, Impl::work_of(work, call), functor, total...);
  }
}

template <ExecutionSpace Exec, CountOrPolicy Work, KernelFunctor Functor, ResultArgument... Total>
  requires(sizeof...(Total) <= 1)
void parallel_scan(const Instance<Exec>& instance, const Work& work, const Functor& functor,
                   Total&&... total) {
  Seira::parallel_scan(instance, Impl::label_from_type<Functor>(), work, functor, total...);
}

}  // namespace Seira
