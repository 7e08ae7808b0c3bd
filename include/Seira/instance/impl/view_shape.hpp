// SPDX-License-Identifier: Apache-2.0
#pragma once

// Turns the extents that a user gives into a layout that is known not to overflow.

#include <Kokkos_Core.hpp>
#include <Seira/concepts.hpp>
#include <Seira/impl/call.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <string>
#include <type_traits>
#include <utility>

namespace Seira::Impl {

template <class View>
inline constexpr bool has_strides =
    std::is_same_v<typename View::array_layout, Kokkos::LayoutStride>;

template <class View>
std::size_t extent_in(const typename View::array_layout& layout, std::size_t axis) {
  return std::cmp_less(axis, View::rank_dynamic()) ? layout.dimension[axis]
                                                   : View::static_extent(axis);
}

template <class View>
typename View::array_layout checked_layout(const Call& call,
                                           const typename View::array_layout& layout) {
  constexpr double most_bytes = 0x1p62;
  double elements = 1;
  double span = 1;
  std::string text;
  for (std::size_t axis = 0; axis != View::rank(); ++axis) {
    const auto extent = static_cast<double>(extent_in<View>(layout, axis));
    elements *= std::max(extent, 1.0);
    if constexpr (has_strides<View>) span += extent * static_cast<double>(layout.stride[axis]);
  }
  if (std::max(elements, span) * sizeof(typename View::value_type) <= most_bytes) return layout;
  for (std::size_t axis = 0; axis != View::rank(); ++axis) {
    text += (axis > 0 ? " x " : "") + std::to_string(extent_in<View>(layout, axis));
  }
  call.fail("the extents " + text + " overflow: a View holds at most 2^62 bytes");
}

template <class View, std::integral... Extents>
typename View::array_layout checked_layout(const Call& call, Extents... extents) {
  static_assert(!has_strides<View>, "Seira: a strided View is made from a Kokkos::LayoutStride");
  static_assert(sizeof...(Extents) == View::rank_dynamic() || sizeof...(Extents) == View::rank(),
                "Seira: give one extent for each * of the View's data type");
  [[maybe_unused]] std::size_t axis = 0;
  [[maybe_unused]] const auto check = [&](auto extent) {
    const auto refuse = [&](const std::string& cause) {
      call.fail("extent " + std::to_string(axis) + " is " + std::to_string(extent) + cause);
    };
    if (std::cmp_less(extent, 0)) refuse(", which is negative");
    if (std::cmp_greater_equal(axis, View::rank_dynamic()) &&
        std::cmp_not_equal(extent, View::static_extent(axis))) {
      refuse(", but the View's type says " + std::to_string(View::static_extent(axis)));
    }
    ++axis;
  };
  (check(+extents), ...);
  return checked_layout<View>(call,
                              typename View::array_layout(static_cast<std::size_t>(extents)...));
}

/// The layout of a new View with the extents of another, and its strides if it has its own.
template <class View>
typename View::array_layout layout_like(const View& view) {
  typename View::array_layout layout;
  if constexpr (View::rank() > 0) {
    for (std::size_t axis = 0; axis < View::rank(); ++axis) {
      layout.dimension[axis] = view.extent(axis);
      if constexpr (has_strides<View>) layout.stride[axis] = view.stride(axis);
    }
  }
  return layout;
}

}  // namespace Seira::Impl
