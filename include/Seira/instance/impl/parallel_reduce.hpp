// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/impl/reducers.hpp>
#include <Seira/instance/parallel_for.hpp>

#include <type_traits>
#include <utility>

namespace Seira::Impl {

/// A reducer has its own rules for its values. With any other result, or none, the functor has.
template <class Functor, class... Result>
auto reduced_values() {
  if constexpr (sizeof...(Result) == 0) {
    return std::type_identity<ReducedValues<void>>();
  } else if constexpr (sizeof...(Result) > 1 || (Kokkos::is_reducer_v<Result> || ...)) {
    return std::type_identity<void>();
  } else {
    using View = decltype(result_view(std::declval<Result&>()..., std::declval<const Functor&>()));
    using T = typename View::value_type;
    return std::type_identity<ReducedValues<std::conditional_t<View::rank() == 0, T, T[]>>>();
  }
}

template <class Exec, class Work, class Functor, class... Results>
void launch_reduce(const Instance<Exec>& instance, const Call& call, const Work& work,
                   const Functor& functor, Results&&... results) {
  using Values =
      typename decltype(reduced_values<Functor, std::remove_cvref_t<Results>...>())::type;
  dispatch<Values>(
      instance, call, work, functor, [&]<class Policy>(const Policy& policy, const auto& body) {
        if constexpr (sizeof...(Results) == 0) {
          static_assert(Values::template Analysis<Policy, Functor>::has_final_member_function,
                        "Seira: a reduction without a result needs a functor that has final()");
        }
        Kokkos::parallel_reduce(call.label.text(), policy, body, results...);
      });
}

template <class Exec, class Work, class Functor, class Result>
void reduce_on_gpu(const Instance<Exec>& instance, const Call& call, const Work& work,
                   const Functor& functor, Result& result) {
  auto target = result_view(result, functor);
  if constexpr (reaches<Exec, decltype(target)>) {
    launch_reduce(instance, call, work, functor, result);
    if (refers_to_scalar(result)) queue_of(instance).fence(call);
  } else if constexpr (Kokkos::is_reducer_v<std::remove_cv_t<Result>>) {
    deliver_to_host(queue_of(instance), target, call, [&]<class View>(const View& staged) {
      launch_reduce(instance, call, work, functor,
                    Redirected<std::remove_cv_t<Result>, View>{result, staged});
    });
  } else {
    deliver_to_host(queue_of(instance), target, call, [&](const auto& staged) {
      launch_reduce(instance, call, work, functor, staged);
    });
  }
}

template <class Exec, class Work, class Functor, class... Reducers>
void reduce_several_on_gpu(const Instance<Exec>& instance, const Call& call, const Work& work,
                           const Functor& functor, const Reducers&... reducers) {
  using All = Combined<std::index_sequence_for<Reducers...>, Reducers...>;
  const All all(reducers...);
  Queue& queue = queue_of(instance);
  check_callable(&queue, call);
  const Staged<typename All::value_type> staged(queue, 1, call);
  {
    const Operation operation(queue, call);
    const auto view = staged.template view<0>();
    launch_reduce(instance, call, work, Splitting<Functor, All>{functor},
                  Redirected<All, std::remove_const_t<decltype(view)>>{all, view});
    if constexpr ((reaches<Exec, typename Reducers::result_view_type> || ...)) {
      parallel_for(instance, call.label, 1, StoreReachable<Exec, All>{all, staged.data()});
    }
  }
  if (((!reaches<Exec, typename Reducers::result_view_type> || refers_to_scalar(reducers)) ||
       ...)) {
    queue.fence(call);
    all.template store<Exec, false>(*staged.data());
  }
}

/// Kokkos itself would skip each reducer's `final`.
template <class Exec, class Work, class Functor, class... Reducers>
void reduce_several_on_host(const Instance<Exec>& instance, const Call& call, const Work& work,
                            const Functor& functor, const Reducers&... reducers) {
  using All = Combined<std::index_sequence_for<Reducers...>, Reducers...>;
  using View = Unowned<typename All::value_type, Kokkos::HostSpace>;
  const All all(reducers...);
  typename All::value_type values{};
  const Operation operation(queue_of(instance), call);
  launch_reduce(instance, call, work, Splitting<Functor, All>{functor},
                Redirected<All, View>{all, View(&values)});
  all.template store<Exec, true>(values);
}

template <class Exec, class Work, class Functor, class... Results>
void run_reduce(const Instance<Exec>& instance, const Call& call, const Work& work,
                const Functor& functor, Results&... results) {
  const CallScope scope(queue_of(instance), call, [&](Uses& uses) {
    search_kernel(uses, work, functor);
    (use_result<Exec>(uses, results, functor), ...);
  });
  constexpr bool gpu = Backend<Exec>::asynchronous;
  if constexpr (gpu && sizeof...(Results) == 1) {
    reduce_on_gpu(instance, call, work, functor, results...);
  } else if constexpr (gpu && sizeof...(Results) > 1) {
    reduce_several_on_gpu(instance, call, work, functor, reducer_of(results)...);
  } else if constexpr (sizeof...(Results) > 1 && reaches<Exec, Kokkos::HostSpace> &&
                       (reaches<Exec, decltype(result_view(results, functor))> && ...)) {
    reduce_several_on_host(instance, call, work, functor, reducer_of(results)...);
  } else {
    launch_reduce(instance, call, work, functor, results...);
  }
}

}  // namespace Seira::Impl
