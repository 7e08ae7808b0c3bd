// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/launch.hpp>

namespace Seira {

/// Runs `functor` over a count or a Kokkos policy, after the work already on the instance. The
/// policy is moved onto the instance with its other settings kept. The host waits only for a host
/// instance.
template <ExecutionSpace Exec, CountOrPolicy Work, std::copy_constructible Functor>
void parallel_for(const Instance<Exec>& instance, const Label& label, const Work& work,
                  const Functor& functor) {
  Impl::dispatch<true>(instance, {"parallel_for", label}, work, functor,
                       [&](const auto& policy, const auto& body) {
                         Kokkos::parallel_for(label.text(), policy, body);
                       });
}

}  // namespace Seira
