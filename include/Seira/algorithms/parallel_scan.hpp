// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/algorithms/functor_scan.hpp>
#include <Seira/algorithms/scan.hpp>
#include <Seira/instance/parallel_for.hpp>
#include <Seira/instance/result.hpp>

namespace Seira {

namespace Impl {

template <class... Total>
struct TotalValue {
  using type = void;
};

template <class Total>
struct TotalValue<Total> {
  using type = Total;
};

template <class Total>
  requires Kokkos::is_view_v<Total>
struct TotalValue<Total> {
  using type = typename Total::value_type;
};

/// `total` is nothing, or a rank-0 View that the instance can reach.
template <class Exec, class Work, class Functor, class... Total>
void launch_functor_scan(const Instance<Exec>& instance, const Call& call, const Work& work,
                         const Functor& functor, const Total&... total) {
  using Policy = std::conditional_t<std::integral<Work>, LongRange<Exec>, Work>;
  using T = ScanValue<Policy, Functor, typename TotalValue<Total...>::type>;
  static_assert(std::is_same_v<typename Policy::execution_space, Exec>,
                "Seira: the policy's execution space is not the instance's");
  if constexpr (OrderedSpace<Exec> && std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> &&
                sizeof(T) <= max_scan_value) {
    check_callable(&queue_of(instance), call);
    FunctorScan<Functor, typename Policy::work_tag, typename Policy::member_type, T> problem{
        functor, 0, nullptr};
    ((problem.grand_total = total.data()), ...);
    std::int64_t size = 0;
    if constexpr (std::integral<Work>) {
      size = checked_range_count(work, call);
    } else {
      problem.offset = static_cast<std::int64_t>(work.begin());
      size = static_cast<std::int64_t>(work.end() - work.begin());
    }
    if (size == 0 && sizeof...(Total) > 0) Seira::parallel_for(instance, call.label, 1, problem);
    launch_scan(instance, call.label, size, problem);
  } else {
    dispatch<false>(instance, call, work, functor, [&](const auto& policy, const auto& body) {
      [&](auto... copy) {
        Kokkos::parallel_scan(call.label.text(), policy, body, copy...);
      }(total...);
    });
  }
}

}  // namespace Impl

/// `Kokkos::parallel_scan` over a count or a `RangePolicy`, in one pass, after the work already on
/// the instance. The functor is called at most twice for an index. With a total that is not a View
/// that the instance can reach, the call ends with a local fence.
template <ExecutionSpace Exec, CountOrPolicy Work, std::copy_constructible Functor,
          ResultArgument... Total>
  requires(sizeof...(Total) <= 1)
void parallel_scan(const Instance<Exec>& instance, const Label& label, const Work& work,
                   const Functor& functor, Total&&... total) {
  const Impl::Call call{"parallel_scan", label};
  const Impl::Watched watched(Impl::queue_of(instance), call, [&](Impl::Uses& uses) {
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
