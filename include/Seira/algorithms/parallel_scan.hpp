// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/algorithms/impl/parallel_scan.hpp>
#include <Seira/algorithms/scan.hpp>
#include <Seira/instance/parallel_for.hpp>

#include <concepts>

namespace Seira {

/// `Kokkos::parallel_scan` over a count or a `RangePolicy`, in one pass, after the work already on
/// the instance. The functor is called at most twice for an index. With a total that is not a View
/// that the instance can reach, the call ends with a local fence.
template <ExecutionSpace Exec, CountOrPolicy Work, std::copy_constructible Functor,
          ResultArgument... Total>
  requires(sizeof...(Total) <= 1)
void parallel_scan(const Instance<Exec>& instance, const Label& label, const Work& work,
                   const Functor& functor, Total&&... total) {
  const Impl::Call call{"parallel_scan", label};
  const Impl::CheckScope checked(Impl::queue_of(instance), call, [&](Impl::Uses& uses) {
    Impl::search_kernel(uses, work, functor);
    (Impl::use_result<Exec>(uses, total, functor), ...);
  });
  const auto launch = [&](const auto&... target) {
    Impl::launch_functor_scan(instance, call, work, functor, target...);
  };
  if constexpr (Impl::Backend<Exec>::asynchronous &&
                (!Impl::reaches<Exec, decltype(Impl::result_view(total, functor))> || ...)) {
    Impl::deliver_to_host(Impl::queue_of(instance), Impl::result_view(total..., functor), call,
                          launch);
  } else {
    launch(Impl::result_view(total, functor)...);
  }
}

}  // namespace Seira
