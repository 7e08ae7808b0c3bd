// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/result.hpp>

namespace Seira {

/// `Kokkos::parallel_scan` as one operation, after the work already on the instance. With a total
/// that is not a View that the instance can reach, the call ends with a local fence.
template <ExecutionSpace Exec, CountOrPolicy Work, std::copy_constructible Functor,
          ResultArgument... Total>
  requires(sizeof...(Total) <= 1)
void parallel_scan(const Instance<Exec>& instance, const Label& label, const Work& work,
                   const Functor& functor, Total&&... total) {
  const Impl::Call call{"parallel_scan", label};
  const auto launch = [&](auto&... target) {
    Impl::dispatch<(sizeof...(Total) > 0)>(
        instance, call, work, functor, [&](const auto& policy, const auto& body) {
          Kokkos::parallel_scan(label.text(), policy, body, target...);
        });
  };
  if constexpr (Impl::Backend<Exec>::asynchronous &&
                (!Impl::reaches<Exec, decltype(Impl::result_view(total, functor))> || ...)) {
    Impl::deliver_to_host(Impl::queue_of(instance), Impl::result_view(total..., functor), call,
                          [&](auto staged) { launch(staged); });
  } else {
    launch(total...);
  }
}

}  // namespace Seira
