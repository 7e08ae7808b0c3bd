// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/make_view.hpp>

#include <cstddef>

namespace Seira::Impl {

template <class View>
bool has_layout(const View& view, const typename View::array_layout& layout) {
  bool same = view.data() != nullptr;
  for (std::size_t axis = 0; axis != View::rank(); ++axis) {
    same = same && view.extent(axis) == extent_in<View>(layout, axis);
    if constexpr (has_strides<View>) same = same && view.stride(axis) == layout.stride[axis];
  }
  return same;
}

template <bool Initialize, class Exec, class View, class... Shape>
void resize(const Instance<Exec>& instance, View& view, const Shape&... shape) {
  const Label label = view.label();
  const Call call{"resize", label};
  const auto layout = checked_layout<View>(call, shape...);
  check_callable(&queue_of(instance), call);
  if (has_layout(view, layout)) return;
  if constexpr (foreign<Exec, View>) {
    instance.submit(
        label, [&](const Exec& exec) { Kokkos::resize(Kokkos::view_alloc(exec), view, layout); });
  } else {
    const View larger = new_view<View, Initialize>(instance, call, layout);
    if (view.data() != nullptr) {
      const CheckScope checked(queue_of(instance), call, [&](Uses& uses) {
        uses.read(view);
        uses.write(larger);
      });
      copy_common(instance, call, larger, view);
    }
    view = larger;
  }
}

template <bool Initialize, class Exec, class View, class... Shape>
void realloc(const Instance<Exec>& instance, View& view, const Shape&... shape) {
  const Label label = view.label();
  const Call call{"realloc", label};
  const auto layout = checked_layout<View>(call, shape...);
  check_callable(&queue_of(instance), call);
  if (!has_layout(view, layout)) {
    view = View();
    view = new_view<View, Initialize>(instance, call, layout);
  } else if constexpr (Initialize) {
    Seira::deep_copy(instance, view, typename View::value_type());
  }
}

}  // namespace Seira::Impl
