// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/impl/dual_view.hpp>

#include <type_traits>

namespace Seira::Impl {

/// Gives one message for what `resize` and `realloc` cannot take.
template <class View, Init How>
struct Resizable {
  static_assert(!HasOffsets<View>,
                "Seira: an OffsetView cannot be resized, in Kokkos either; make a new one");
  static constexpr bool value = !HasOffsets<View> && Allocatable<View, How>::value;
};

/// A View with a new shape and the elements of `view`, or `view` itself if it has that shape.
template <Init How, class Exec, class View>
View resized(const Instance<Exec>& instance, const Call& call, const View& view,
             const Shape<View>& shape) {
  if (shape.fits(view)) return view;
  if constexpr (foreign<Exec, View>) {
    View copy = view;
    instance.submit(call.label, [&](const Exec& exec) {
      Kokkos::resize(Kokkos::view_alloc(exec), copy, shape.layout);
    });
    return copy;
  } else {
    const View larger = new_container<How>(instance, call, shape);
    if (view.data() != nullptr) {
      const CheckScope checked(queue_of(instance), call, [&](Uses& uses) {
        uses.read(view);
        uses.write(larger);
      });
      copy_common(instance, call, larger, view);
    }
    return larger;
  }
}

/// As in Kokkos, the side with the newer data keeps it, and the other side must then be synced.
template <Init How, class Exec, class Dual>
void resize_dual(const Instance<Exec>& instance, const Call& call, Dual& dual,
                 const Shape<typename Dual::t_dev>& shape) {
  using Parts = DualParts<Dual>;
  if (shape.fits(dual.view_device())) return;
  const auto on_host = [&] {
    const typename Dual::t_host host = dual.view_host();
    set_side<How, true>(instance, call, dual, resized<How>(instance, call, host, {shape.layout}));
  };
  if constexpr (How == Init::OnHost) {
    sync_dual(instance, call, dual, MirrorCopy::ToHost);
    on_host();
    copy_views(instance, call, dual.view_device(), dual.view_host(), MirrorCopy::ToDevice);
    dual.clear_sync_state();
  } else if (dual.need_sync_device()) {
    on_host();
    ++Parts::flags(dual)(Parts::host_flag);
  } else {
    const typename Dual::t_dev device = dual.view_device();
    set_side<How, false>(instance, call, dual, resized<How>(instance, call, device, shape));
    if (!Parts::one_device) ++Parts::flags(dual)(Parts::device_flag);
  }
}

/// Replaces the memory of a View, a class derived from one, or a `DynRankView`, by what
/// `change(plain_view, shape)` leaves.
template <class View, class Change, class... Extents>
void change_memory(const Call& call, View& view, const Change& change, const Extents&... extents) {
  using Plain = PlainView<View>;
  if constexpr (HasDynamicRank<View>) {
    const auto shape = Shape<View>::of(call, extents...);
    change(view.DownCast(), Shape<Plain>{shape.layout});
    view = shape.around(view.ConstDownCast());
  } else {
    change(static_cast<Plain&>(view), Shape<Plain>::of(call, extents...));
  }
}

template <class View>
std::string label_of(const View& view) {
  if constexpr (AnyDualView<View>) {
    return view.view_device().label();
  } else {
    return view.label();
  }
}

template <Init How, class Exec, class View, class... Extents>
void resize(const Instance<Exec>& instance, View& view, const Extents&... extents) {
  if constexpr (Resizable<View, How>::value) {
    const Label label = label_of(view);
    const Call call{"resize", label};
    check_callable(&queue_of(instance), call);
    const ToolRegion region(call);
    if constexpr (AnyDualView<View>) {
      resize_dual<How>(instance, call, view, Shape<typename View::t_dev>::of(call, extents...));
    } else {
      const auto change = [&](auto& plain, const auto& shape) {
        plain = resized<How>(instance, call, plain, shape);
      };
      change_memory(call, view, change, extents...);
    }
  }
}

template <Init How, class Exec, class View>
void reset_elements([[maybe_unused]] const Instance<Exec>& instance,
                    [[maybe_unused]] const Call& call, [[maybe_unused]] const View& view) {
  if constexpr (How != Init::None) fill_view(instance, call, view, typename View::value_type());
}

template <Init How, class Exec, class View, class... Extents>
void realloc(const Instance<Exec>& instance, View& view, const Extents&... extents) {
  if constexpr (Resizable<View, How>::value) {
    const Label label = label_of(view);
    const Call call{"realloc", label};
    check_callable(&queue_of(instance), call);
    const ToolRegion region(call);
    if constexpr (AnyDualView<View>) {
      const auto shape = Shape<typename View::t_dev>::of(call, extents...);
      if (shape.fits(view.view_device())) {
        if constexpr (How == Init::OnHost) {
          reset_elements<How>(instance, call, view.view_host());
          copy_views(instance, call, view.view_device(), view.view_host(), MirrorCopy::ToDevice);
        } else {
          // As in Kokkos, the host's side keeps its old values.
          reset_elements<How>(instance, call, view.view_device());
        }
        view.clear_sync_state();
        if constexpr (shares_memory<View>) tell_of_own_mirror<Exec>(view.view_device(), true);
      } else {
        DualParts<View>::set_views(view, {}, {});
        renew_dual<How>(instance, call, view, shape);
      }
    } else {
      const auto change = [&]<class Plain>(Plain& plain, const Shape<Plain>& shape) {
        if (shape.fits(plain)) return reset_elements<How>(instance, call, plain);
        plain = Plain();
        plain = new_container<How>(instance, call, shape);
      };
      change_memory(call, view, change, extents...);
    }
  }
}

}  // namespace Seira::Impl
