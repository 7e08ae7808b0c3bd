// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/backend/direct_launch.hpp>
#include <Seira/instance/impl/launch.hpp>

namespace Seira {

/// Runs `functor` over a count or a Kokkos policy, after the work already on the instance. The
/// policy is moved onto the instance with its other settings kept. The host waits only for a host
/// instance.
template <ExecutionSpace Exec, CountOrPolicy Work, std::copy_constructible Functor>
void parallel_for(const Instance<Exec>& instance, const Label& label, const Work& work,
                  const Functor& functor) {
  const Impl::CheckScope checked(
      Impl::queue_of(instance), {"parallel_for", label},
      [&](Impl::Uses& uses) { Impl::search_kernel(uses, work, functor); });
  if constexpr (std::integral<Work> && Impl::DirectLaunch<Exec, Functor>::possible) {
    if (work > 0 && std::in_range<int>(+work) && !Kokkos::Tools::profileLibraryLoaded()) {
      const Impl::Operation operation(Impl::queue_of(instance), {"parallel_for", label});
      Impl::DirectLaunch<Exec, Functor>::launch(Impl::InstanceAccess::exec(instance),
                                                static_cast<unsigned>(work), functor);
      return;
    }
  }
  Impl::dispatch<true>(instance, {"parallel_for", label}, work, functor,
                       [&](const auto& policy, const auto& body) {
                         Kokkos::parallel_for(label.text(), policy, body);
                       });
}

}  // namespace Seira
