// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/algorithms/impl/functor_scan.hpp>
#include <Seira/algorithms/scan.hpp>
#include <Seira/instance/impl/result.hpp>
#include <Seira/instance/parallel_for.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>

namespace Seira::Impl {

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

}  // namespace Seira::Impl
