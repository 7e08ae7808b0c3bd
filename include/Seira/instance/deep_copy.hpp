// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/impl/deep_copy.hpp>
#include <Seira/instance/instance.hpp>
#include <Seira/instance/parallel_for.hpp>
#include <Seira/instance/pool.hpp>

namespace Seira {

/// Copies between Views of equal extents, of any layouts and memory spaces, after the work already
/// on the instance. The host waits for a GPU instance only if `to` is pageable host memory;
/// a View made on a GPU instance never is.
template <ExecutionSpace Exec, WritableView To, AnyView From>
  requires(To::rank() == From::rank())
void deep_copy(const Instance<Exec>& instance, const To& to, const From& from,
               const Label& label = "") {
  const Label named = label.impl_or_else(to.label());
  const Impl::Call call{"deep_copy", named};
  Impl::check_callable(&Impl::queue_of(instance), call);
  if (!Impl::check_copy(to, from, call)) return;
  const Impl::CheckScope checked(Impl::queue_of(instance), call, [&](Impl::Uses& uses) {
    uses.write(to);
    uses.read(from);
  });
  if constexpr (Impl::foreign<Exec, To, From>) {
    instance.submit(named, [&](const Exec& exec) { Kokkos::deep_copy(exec, to, from); });
  } else {
    const Impl::CopyEvent event(to, from);
    Impl::copy_common(instance, call, to, from);
  }
}

/// Sets every element, after the work already on the instance. The host does not wait for a GPU.
template <ExecutionSpace Exec, WritableView To>
void deep_copy(const Instance<Exec>& instance, const To& to, const typename To::value_type& value,
               const Label& label = "") {
  const Label named = label.impl_or_else(to.label());
  const Impl::Call call{"deep_copy", named};
  Impl::check_callable(&Impl::queue_of(instance), call);
  const Impl::CheckScope checked(Impl::queue_of(instance), call,
                                 [&](Impl::Uses& uses) { uses.write(to); });
  if constexpr (Impl::foreign<Exec, To>) {
    instance.submit(named, [&](const Exec& exec) { Kokkos::deep_copy(exec, to, value); });
  } else if (to.data() != nullptr) {
    Impl::fill(instance, call, to, value);
  }
}

/// Reads a rank-0 View into a variable. A local fence.
template <ExecutionSpace Exec, AnyView From>
  requires(From::rank() == 0)
void deep_copy(const Instance<Exec>& instance, typename From::non_const_value_type& value,
               const From& from, const Label& label = "") {
  const Impl::Unowned<typename From::non_const_value_type, Kokkos::HostSpace> target(&value);
  const Label named = label.impl_or_else(from.label());
  const Impl::CheckScope checked(Impl::queue_of(instance), {"deep_copy", named},
                                 [&](Impl::Uses& uses) {
                                   uses.read(from);
                                   uses.fences = true;
                                 });
  if constexpr (Impl::Backend<Exec>::asynchronous) {
    Impl::deliver_to_host(
        Impl::queue_of(instance), target, {"deep_copy", named},
        [&](const auto& staged) { Seira::deep_copy(instance, staged, from, named); });
  } else {
    Seira::deep_copy(instance, target, from, named);
  }
}

}  // namespace Seira
