// SPDX-License-Identifier: Apache-2.0
#pragma once

// A `Kokkos::DualView` on an instance. Its flags change as they do in Kokkos.

#include <Seira/backend/dual_view.hpp>
#include <Seira/instance/impl/mirror.hpp>

#include <type_traits>

namespace Seira::Impl {

/// Whether the two Views are one allocation, so that Kokkos keeps no flags for them.
template <class Dual>
inline constexpr bool shares_memory =
    std::is_same_v<typename Dual::t_dev::memory_space, typename Dual::t_host::memory_space>;

/// Gives a DualView `view` as one side, and a new mirror of it as the other.
template <Init How, bool IsHost, class Exec, class Dual, class View>
void set_side(const Instance<Exec>& instance, const Call& call, Dual& dual, const View& view) {
  using Parts = DualParts<Dual>;
  using Other = std::conditional_t<IsHost, typename Dual::t_dev, typename Dual::t_host>;
  Other other;
  if constexpr (shares_memory<Dual>) {
    other = view;
    tell_of_own_mirror<Exec>(view);
  } else {
    const Label label = IsHost ? dual.view_device().label() : view.label() + "_mirror";
    constexpr Init how = IsHost && How == Init::OnHost ? Init::None : How;
    other = new_container<how>(instance, {call.name, label}, Shape<Other>::like(view));
  }
  if (Parts::flags(dual).data() == nullptr) {
    const CheckScope silent(checking ? Check::begin_silence() : nullptr);
    Parts::flags(dual) = unchecked_view<typename Parts::Flags, Init::OnHost>(
        instance, {call.name, "DualView::modified_flags"}, Kokkos::LayoutLeft());
  }
  if constexpr (IsHost) {
    Parts::set_views(dual, other, view);
  } else {
    Parts::set_views(dual, view, other);
  }
}

/// New memory on both sides, which are then in step. Elements that begin on the host are copied.
template <Init How, class Exec, class Dual>
void renew_dual(const Instance<Exec>& instance, const Call& call, Dual& dual,
                const Shape<typename Dual::t_dev>& shape) {
  using Parts = DualParts<Dual>;
  if constexpr (How == Init::OnHost && !shares_memory<Dual>) {
    const auto host = new_view<typename Dual::t_host, How>(instance, call, shape.layout);
    const auto device = new_view<typename Dual::t_dev, Init::None>(instance, call, shape.layout);
    set_side<Init::None, false>(instance, call, dual, device);
    Parts::set_views(dual, device, host);
    copy_views(instance, call, device, host, MirrorCopy::ToDevice);
  } else {
    set_side<How, false>(instance, call, dual, new_container<How>(instance, call, shape));
  }
  dual.clear_sync_state();
  if constexpr (shares_memory<Dual>) tell_of_own_mirror<Exec>(dual.view_device(), true);
}

/// `MirrorCopy::Unknown` is for a DualView whose two sides cannot be told apart.
template <class Exec, class Dual>
void sync_dual(const Instance<Exec>& instance, const Call& call, const Dual& dual,
               MirrorCopy direction) {
  check_callable(&queue_of(instance), call);
  const auto& device = dual.view_device();
  const auto& host = dual.view_host();
  const bool flagged = (direction != MirrorCopy::ToDevice && dual.need_sync_host()) ||
                       (direction != MirrorCopy::ToHost && dual.need_sync_device());
  if constexpr (shares_memory<Dual>) {
    const CallScope scope(queue_of(instance), call, [&](Uses& uses) {
      if (!Backend<Exec>::asynchronous)
        uses.exact = Check::sync_through_mirror(Access::to(device, true), direction);
    });
    if (flagged) DualParts<Dual>::mark_synced(dual, dual.need_sync_host());
  } else if (flagged) {
    const bool to_host = dual.need_sync_host();
    if constexpr (std::is_const_v<typename Dual::t_dev::value_type>) {
      call.fail("a DualView of const elements cannot be brought up to date");
    } else if (to_host) {
      copy_views(instance, call, host, device, MirrorCopy::ToHost);
    } else {
      copy_views(instance, call, device, host, MirrorCopy::ToDevice);
    }
    DualParts<Dual>::mark_synced(dual, to_host);
  }
}

/// Where `DualView::sync<Device>` copies to.
template <class Device, class Dual>
MirrorCopy direction_to() {
  // With one device, an execution space stands for it by custom, but a memory space may mean
  // either.
  if (DualParts<Dual>::one_device)
    return ExecutionSpace<Device> ? MirrorCopy::ToDevice : MirrorCopy::Unknown;
  const int side = Dual::template get_device_side<Device>();
  return side == 1 ? MirrorCopy::ToDevice : side == 0 ? MirrorCopy::ToHost : MirrorCopy::Unknown;
}

}  // namespace Seira::Impl
