// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/algorithms/impl/functor_scan.hpp>
#include <Seira/algorithms/scan.hpp>
#include <Seira/instance/impl/result.hpp>
#include <Seira/instance/parallel_for.hpp>

#include <concepts>
#include <cstdint>
#include <tuple>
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

template <class Exec, class Work>
using ScanPolicy = std::conditional_t<Kokkos::is_execution_policy_v<Work>, Work, LongRange<Exec>>;

template <class Exec, class Work, class Functor, class... Total>
using FunctorScanValue =
    ScanValue<ScanPolicy<Exec, Work>, Functor, typename TotalValue<Total...>::type>;

/// Whether Seira's own kernel can scan such values.
template <class T>
inline constexpr bool scans_in_one_pass =
    std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> && sizeof(T) <= max_scan_value;

/// `total` is nothing, or a rank-0 View that the instance can reach. For a count in a View, this is
/// the work of the largest count.
template <class Exec, class Work, class Functor, class... Total>
auto functor_scan_work(const Instance<Exec>& instance, const Call& call,
                       [[maybe_unused]] const Work& work, const Functor& functor,
                       const Total&... total) {
  using Policy = ScanPolicy<Exec, Work>;
  static_assert(std::is_same_v<typename Policy::execution_space, Exec>,
                "Seira: the policy's execution space is not the instance's");
  FunctorScan<Functor, typename Policy::work_tag, typename Policy::member_type,
              FunctorScanValue<Exec, Work, Functor, Total...>>
      problem{functor, 0, nullptr};
  ((problem.grand_total = total.data()), ...);
  std::int64_t size = max_count;
  if constexpr (std::integral<Work>) {
    size = checked_range_count(work, call);
  } else if constexpr (!Kokkos::is_view_v<Work>) {
    problem.offset = static_cast<std::int64_t>(work.begin());
    size = static_cast<std::int64_t>(work.end() - work.begin());
  }
  return scan_work(instance, size, problem);
}

template <class Exec, class Work, class Functor, class... Total>
void launch_functor_scan(const Instance<Exec>& instance, const Call& call, const Work& work,
                         const Functor& functor, const Total&... total) {
  if constexpr (OrderedSpace<Exec> &&
                scans_in_one_pass<FunctorScanValue<Exec, Work, Functor, Total...>>) {
    const Operation operation(queue_of(instance), call);
    execute_by_launch(instance, call.label,
                      functor_scan_work(instance, call, work, functor, total...));
  } else {
    using Values = ScannedValues<typename TotalValue<Total...>::type>;
    dispatch<Values>(instance, call, work, functor, [&](const auto& policy, const auto& body) {
      [&](auto... copy) {
        Kokkos::parallel_scan(call.label.text(), policy, body, copy...);
      }(total...);
    });
  }
}

template <class Exec, class Work, class Functor, class... Total>
void run_scan(const Instance<Exec>& instance, const Call& call, const Work& work,
              const Functor& functor, Total&... total) {
  const CallScope scope(queue_of(instance), call, [&](Uses& uses) {
    search_kernel(uses, work, functor);
    (use_result<Exec>(uses, total, functor), ...);
  });
  const auto launch = [&](const auto&... target) {
    launch_functor_scan(instance, call, work, functor, target...);
  };
  if constexpr (Backend<Exec>::asynchronous &&
                (!reaches<Exec, decltype(result_view(total, functor))> || ...)) {
    deliver_to_host(queue_of(instance), result_view(total..., functor), call, launch);
  } else {
    launch(result_view(total, functor)...);
    if constexpr (Backend<Exec>::asynchronous && (!Kokkos::is_view_v<Total> || ...))
      queue_of(instance).fence(call);
  }
}

/// What `scan_stage` returns.
template <class Work, class Functor, class... Total>
struct FunctorScanStage : ProgramPart {
  Label label;
  Work work;
  Functor functor;
  std::tuple<Total...> total;

  void impl_describe(Uses& uses) const {
    if constexpr (Kokkos::is_view_v<Work>) uses.read(work);
    uses.search(functor, &label);
    if constexpr (sizeof...(Total) > 0) uses.write(std::get<0>(total));
  }

  template <class Exec>
  [[nodiscard]] auto impl_bind(Binding<Exec>& binding) const {
    using T = FunctorScanValue<Exec, Work, Functor, Total...>;
    require_reachable<Exec, Total...>();
    static_assert(scans_in_one_pass<T>,
                  "Seira: a scan stage's values are trivially copyable, and at most 256 bytes");
    auto stage = std::apply(
        [&](const Total&... view) {
          return stage_of<TeamUse::Subteam>(
              label,
              functor_scan_work(binding.instance, {"scan_stage", label}, work, functor, view...));
        },
        total);
    if constexpr (Kokkos::is_view_v<Work>) {
      // Its mailbox must serve the largest count, and wider values make it grow quadratically.
      static_assert(sizeof(T) <= 16,
                    "Seira: with a count in a View, a scan stage's values are at most 16 bytes");
      return CountedStage<decltype(stage), Work>{stage, work};
    } else {
      return stage;
    }
  }
};

template <class Work, class Functor, class... Total>
FunctorScanStage<Work, Functor, Total...> make_scan_stage(const Call& call, const Work& work,
                                                          const Functor& functor,
                                                          const Total&... total) {
  if constexpr (std::integral<Work>) (void)checked_range_count(work, call);
  if constexpr (Kokkos::is_view_v<Work>) (void)checked_count(work, "the count", call);
  if (((total.data() == nullptr) || ...)) call.fail("the total is a View without memory");
  return {{}, call.label, work, functor, {total...}};
}

}  // namespace Seira::Impl
