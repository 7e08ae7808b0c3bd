// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/backend/direct_launch.hpp>
#include <Seira/instance/impl/launch.hpp>

#include <concepts>
#include <utility>

namespace Seira::Impl {

template <class Exec, class Work, class Functor>
void run_for(const Instance<Exec>& instance, const Call& call, const Work& work,
             const Functor& functor) {
  const CallScope scope(queue_of(instance), call,
                        [&](Uses& uses) { search_kernel(uses, work, functor); });
  if constexpr (std::integral<Work> && DirectLaunch<Exec, Functor>::possible) {
    if (work > 0 && std::in_range<int>(work) && !Kokkos::Tools::profileLibraryLoaded()) {
      const Operation operation(queue_of(instance), call);
      DirectLaunch<Exec, Functor>::launch(InstanceAccess::exec(instance),
                                          static_cast<unsigned>(work), functor);
      return;
    }
  }
  dispatch(instance, call, work, functor, [&](const auto& policy, const auto& body) {
    Kokkos::parallel_for(call.label.text(), policy, body);
  });
}

}  // namespace Seira::Impl
