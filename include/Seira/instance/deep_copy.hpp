// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/impl/deep_copy.hpp>
#include <Seira/instance/instance.hpp>
#include <Seira/instance/parallel_for.hpp>
#include <Seira/instance/pool.hpp>

#include <utility>

namespace Seira {

/// Copies between Views of equal extents, of any layouts and memory spaces, after the work already
/// on the instance. The host waits for a GPU instance only if `to` is pageable host memory, or if
/// the elements are of a class that the host must copy; a View made on a GPU instance is never
/// pageable.
template <ExecutionSpace Exec, WritableViewLike To, ViewLike From>
  requires Impl::RanksMayAgree<To, From> && (!Impl::ElementOf<From, To>) &&
           (!Impl::ElementOf<To, From>)
void deep_copy(const Instance<Exec>& instance, const To& to, const From& from,
               const Label& label = "") {
  Impl::copy_views(instance, {"deep_copy", label.impl_or_else(to.label())}, to, from,
                   Impl::direction_of(Impl::mirror_likeness<To>, Impl::mirror_likeness<From>));
}

/// Sets every element, after the work already on the instance. The host does not wait for a GPU.
template <ExecutionSpace Exec, WritableViewLike To>
void deep_copy(const Instance<Exec>& instance, const To& to, const typename To::value_type& value,
               const Label& label = "") {
  Impl::fill_view(instance, {"deep_copy", label.impl_or_else(to.label())}, Impl::plain_view(to),
                  value);
}

/// Reads a rank-0 View into a variable. A local fence.
template <ExecutionSpace Exec, ViewLike From>
  requires Impl::RanksMayAgree<Kokkos::View<int>, From>
void deep_copy(const Instance<Exec>& instance, typename From::non_const_value_type& value,
               const From& from, const Label& label = "") {
  Impl::read_value(instance, {"deep_copy", label.impl_or_else(from.label())}, value, from);
}

/// Copies the side of `from` that has the newer data, and marks that side of `to` as modified.
template <ExecutionSpace Exec, AnyDualView To, AnyDualView From>
void deep_copy(const Instance<Exec>& instance, To& to, const From& from, const Label& label = "") {
  if (from.need_sync_device()) {
    Seira::deep_copy(instance, to.view_host(), from.view_host(), label);
    to.modify_host();
  } else {
    Seira::deep_copy(instance, to.view_device(), from.view_device(), label);
    to.modify_device();
  }
}

/// Any of those with a Kokkos instance, whose place `instance` takes.
template <ExecutionSpace Exec, ExecutionSpace Replaced, class To, class From>
void deep_copy(const Instance<Exec>& instance, const Replaced& /*exec*/, To&& to, const From& from,
               const Label& label = "")
  requires requires { Seira::deep_copy(instance, to, from, label); }
{
  Seira::deep_copy(instance, to, from, label);
}

/// Refuses all other containers.
template <ExecutionSpace Exec, KokkosContainer To, KokkosContainer From>
  requires(!(ViewLike<To> || AnyDualView<To>) || !(ViewLike<From> || AnyDualView<From>))
void deep_copy(const Instance<Exec>& /*instance*/, const To& /*to*/, const From& /*from*/) {
  (void)Impl::Supported<std::conditional_t<ViewLike<To> || AnyDualView<To>, From, To>>::value;
}

}  // namespace Seira
