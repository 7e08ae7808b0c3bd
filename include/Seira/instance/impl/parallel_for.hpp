// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/backend/direct_launch.hpp>
#include <Seira/instance/impl/launch.hpp>

#include <concepts>
#include <utility>

namespace Seira::Impl {

/// False if the launch is left to Kokkos.
template <class Tag, class Exec, class Index, class Count, class Functor>
bool launch_directly(const Instance<Exec>& instance, const Call& call, Index begin, Count count,
                     const Functor& functor) {
  if (count <= 0 || !std::in_range<int>(+count) || Kokkos::Tools::profileLibraryLoaded())
    return false;
  const Operation operation(queue_of(instance), call);
  DirectLaunch<Exec, Functor>::template launch<Tag>(InstanceAccess::exec(instance), begin,
                                                    static_cast<unsigned>(count), functor);
  return true;
}

template <class Exec, class Work, class Functor>
void run_for(const Instance<Exec>& instance, const Call& call, const Work& work,
             const Functor& functor) {
  const CallScope scope(queue_of(instance), call,
                        [&](Uses& uses) { search_kernel(uses, work, functor); });
  if constexpr (DirectLaunch<Exec, Functor>::possible && std::integral<Work>) {
    if (launch_directly<void>(instance, call, 0U, work, functor)) return;
  } else if constexpr (DirectLaunch<Exec, Functor>::possible && PlainRange<Work>) {
    if (launch_directly<typename Work::work_tag>(instance, call, work.begin(),
                                                 work.end() - work.begin(), functor)) {
      return;
    }
  }
  dispatch(instance, call, work, functor, [&](const auto& policy, const auto& body) {
    Kokkos::parallel_for(call.label.text(), policy, body);
  });
}

}  // namespace Seira::Impl
