// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/impl/parallel_reduce.hpp>
#include <Seira/instance/parallel_for.hpp>
#include <Seira/instance/pool.hpp>

namespace Seira {

/// `Kokkos::parallel_reduce` as one operation, after the work already on the instance. If all
/// results are Views that the instance can reach, the host does not wait for a GPU; otherwise the
/// call ends with a local fence.
template <ExecutionSpace Exec, CountOrPolicy Work, KernelFunctor Functor, ResultArgument... Results>
void parallel_reduce(const Instance<Exec>& instance, const Label& label, const Work& work,
                     const Functor& functor, Results&&... results) {
  if constexpr (Impl::Dispatchable<Exec, Work>::value) {
    const Impl::Call call{"parallel_reduce", label};
    Impl::run_reduce(instance, call, Impl::work_of(work, call), functor, results...);
  }
}

template <ExecutionSpace Exec, CountOrPolicy Work, KernelFunctor Functor, ResultArgument... Results>
void parallel_reduce(const Instance<Exec>& instance, const Work& work, const Functor& functor,
                     Results&&... results) {
  Seira::parallel_reduce(instance, Impl::label_from_type<Functor>(), work, functor, results...);
}

}  // namespace Seira
