// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/impl/reducers.hpp>
#include <Seira/instance/parallel_for.hpp>

#include <type_traits>
#include <utility>

namespace Seira::Impl {

template <class Exec, class Work, class Functor, class... Results>
void launch_reduce(const Instance<Exec>& instance, const Call& call, const Work& work,
                   const Functor& functor, Results&&... results) {
  // Without a result, Kokkos takes the value's type from the functor's own signature.
  dispatch<(sizeof...(Results) > 0)>(
      instance, call, work, functor, [&](const auto& policy, const auto& body) {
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

}  // namespace Seira::Impl
