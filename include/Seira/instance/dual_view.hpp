// SPDX-License-Identifier: Apache-2.0
#pragma once

// A `Kokkos::DualView`'s `sync`, ordered on an instance. Each call copies only if the other side is
// marked as modified. It follows the work already on the instance, and the host waits as it does
// for `deep_copy`, so fence the instance before the host uses its side.

#include <Seira/instance/deep_copy.hpp>
#include <Seira/instance/impl/dual_view.hpp>

namespace Seira {

template <ExecutionSpace Exec, AnyDualView Dual>
void sync_host(const Instance<Exec>& instance, const Dual& dual, const Label& label = "") {
  Impl::sync_dual(instance, {"sync_host", label.impl_or_else(dual.view_device().label())}, dual,
                  Impl::MirrorCopy::ToHost);
}

template <ExecutionSpace Exec, AnyDualView Dual>
void sync_device(const Instance<Exec>& instance, const Dual& dual, const Label& label = "") {
  Impl::sync_dual(instance, {"sync_device", label.impl_or_else(dual.view_device().label())}, dual,
                  Impl::MirrorCopy::ToDevice);
}

/// `Device` is the execution space, memory space or device of the side to bring up to date.
template <class Device, ExecutionSpace Exec, AnyDualView Dual>
  requires Kokkos::is_space<Device>::value
void sync(const Instance<Exec>& instance, const Dual& dual, const Label& label = "") {
  Impl::sync_dual(instance, {"sync", label.impl_or_else(dual.view_device().label())}, dual,
                  Impl::direction_to<Device, Dual>());
}

}  // namespace Seira
