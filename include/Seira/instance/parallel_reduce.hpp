// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/impl/parallel_reduce.hpp>
#include <Seira/instance/parallel_for.hpp>
#include <Seira/instance/pool.hpp>

#include <concepts>

namespace Seira {

/// `Kokkos::parallel_reduce` as one operation, after the work already on the instance. If all
/// results are Views that the instance can reach, the host does not wait for a GPU; otherwise the
/// call ends with a local fence.
template <ExecutionSpace Exec, CountOrPolicy Work, std::copy_constructible Functor,
          ResultArgument... Results>
void parallel_reduce(const Instance<Exec>& instance, const Label& label, const Work& work,
                     const Functor& functor, Results&&... results) {
  const Impl::Call call{"parallel_reduce", label};
  const Impl::CheckScope checked(Impl::queue_of(instance), call, [&](Impl::Uses& uses) {
    Impl::search_kernel(uses, work, functor);
    (Impl::use_result<Exec>(uses, results, functor), ...);
  });
  if constexpr (!Impl::Backend<Exec>::asynchronous || sizeof...(Results) == 0) {
    Impl::launch_reduce(instance, call, work, functor, results...);
  } else if constexpr (sizeof...(Results) == 1) {
    Impl::reduce_on_gpu(instance, call, work, functor, results...);
  } else {
    Impl::reduce_several_on_gpu(instance, call, work, functor, Impl::reducer_of(results)...);
  }
}

}  // namespace Seira
