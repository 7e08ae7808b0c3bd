// SPDX-License-Identifier: Apache-2.0
#pragma once

// Turns the extents that a user gives into a layout that is known not to overflow.

#include <Kokkos_Core.hpp>
#include <Seira/concepts.hpp>
#include <Seira/impl/whole_number.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <type_traits>
#include <utility>

namespace Seira::Impl {

/// What Kokkos passes for an extent that was not given.
inline constexpr std::size_t no_extent = KOKKOS_INVALID_INDEX;

template <class View>
inline constexpr bool has_strides =
    std::is_same_v<typename View::array_layout, Kokkos::LayoutStride>;

template <class View>
std::size_t extent_in(const typename View::array_layout& layout, std::size_t axis) {
  return std::cmp_less(axis, View::rank_dynamic()) ? layout.dimension[axis]
                                                   : View::static_extent(axis);
}

template <class View>
void check_bytes(const Call& call, const typename View::array_layout& layout) {
  constexpr double most_bytes = 0x1p62;
  double elements = 1;
  double span = 1;
  std::string text;
  for (std::size_t axis = 0; axis != View::rank(); ++axis) {
    const auto extent = static_cast<double>(extent_in<View>(layout, axis));
    elements *= std::max(extent, 1.0);
    if constexpr (has_strides<View>) span += extent * static_cast<double>(layout.stride[axis]);
  }
  if (std::max(elements, span) * sizeof(typename View::value_type) <= most_bytes) return;
  for (std::size_t axis = 0; axis != View::rank(); ++axis) {
    text += (axis > 0 ? " x " : "") + std::to_string(extent_in<View>(layout, axis));
  }
  call.fail("the extents " + text + " overflow: a View holds at most 2^62 bytes");
}

/// All that a new View, `DynRankView` or `OffsetView` needs besides its memory.
template <class View>
struct Shape {
  using Plain = PlainView<View>;
  using Layout = typename Plain::array_layout;

  Layout layout;
  std::size_t rank = Plain::rank();
  /// Of an `OffsetView`.
  std::int64_t begins[8] = {};

  static Shape of(const Call& call, const Layout& given) {
    Shape shape{given};
    if constexpr (HasDynamicRank<View>) {
      if (given.dimension[Plain::rank()] != no_extent)
        call.fail("a DynRankView has at most 7 extents");
      shape.rank = std::ranges::find(given.dimension, no_extent) - given.dimension;
      std::fill(shape.layout.dimension + shape.rank, shape.layout.dimension + Plain::rank(), 1);
    }
    check_bytes<Plain>(call, shape.layout);
    return shape;
  }

  template <SizeArgument... Extents>
  static Shape of(const Call& call, const Extents&... extents) {
    constexpr std::size_t count = sizeof...(Extents);
    constexpr bool enough = (HasDynamicRank<View> || count >= Plain::rank_dynamic()) && count <= 8;
    static_assert(!HasOffsets<View>,
                  "Seira: an OffsetView takes the first and the last index of each axis");
    static_assert(!has_strides<Plain>, "Seira: a strided View is made from a Kokkos::LayoutStride");
    static_assert(enough, "Seira: give one extent for each * of the View's data type");
    Layout given;
    [[maybe_unused]] std::size_t axis = 0;
    ((given.dimension[axis] = checked_extent(call, axis, whole_number(extents, call)), ++axis),
     ...);
    std::fill(given.dimension + count, std::end(given.dimension), no_extent);
    return of(call, given);
  }

  template <MdspanShape Given>
  static Shape of(const Call& call, const Given& given) {
    if constexpr (requires { given.extents(); } && !has_strides<Plain>) {
      return of(call, given.extents());
    } else if constexpr (requires { given.extents(); }) {
      Layout strided;
      for (std::size_t axis = 0; axis != Plain::rank(); ++axis) {
        strided.dimension[axis] = given.extents().extent(axis);
        strided.stride[axis] = given.stride(axis);
      }
      return of(call, strided);
    } else {
      return [&]<std::size_t... Axis>(std::index_sequence<Axis...>) {
        return of(call, given.extent(Axis)...);
      }(std::make_index_sequence<Given::rank()>());
    }
  }

  template <std::convertible_to<std::pair<std::int64_t, std::int64_t>>... Ranges>
    requires(sizeof...(Ranges) > 0)
  static Shape of(const Call& call, const Ranges&... ranges) {
    static_assert(HasOffsets<View>, "Seira: only an OffsetView takes ranges of indices");
    const std::pair<std::int64_t, std::int64_t> all[] = {ranges...};
    return of_ranges(call, all);
  }

  /// Each range is a first and a last index.
  static Shape of_ranges(const Call& call,
                         std::span<const std::pair<std::int64_t, std::int64_t>> ranges) {
    if (ranges.size() != Plain::rank()) {
      call.fail("there are " + std::to_string(ranges.size()) +
                " ranges of indices, but the rank is " + std::to_string(Plain::rank()));
    }
    Shape shape;
    for (std::size_t axis = 0; axis < ranges.size(); ++axis) {
      const auto [first, last] = ranges[axis];
      const long double extent = static_cast<long double>(last) - first + 1;
      shape.layout.dimension[axis] = checked_extent(call, axis, whole_number(extent, call));
      shape.begins[axis] = first;
    }
    check_bytes<Plain>(call, shape.layout);
    return shape;
  }

  static Shape of_offset_layout(const Call& call, const Layout& given,
                                std::span<const std::int64_t> firsts) {
    if (firsts.size() != Plain::rank()) {
      call.fail("there are " + std::to_string(firsts.size()) + " first indices, but the rank is " +
                std::to_string(Plain::rank()));
    }
    Shape shape = of(call, given);
    std::ranges::copy(firsts, shape.begins);
    return shape;
  }

  /// The extents of another View of the same kind, and its strides if it has its own.
  template <class Other>
  static Shape like(const Other& other) {
    Shape shape{Layout(), rank_of(other)};
    if constexpr (Plain::rank() > 0) {
      for (std::size_t axis = 0; axis < Plain::rank(); ++axis) {
        shape.layout.dimension[axis] = plain_view(other).extent(axis);
        if constexpr (has_strides<Plain>)
          shape.layout.stride[axis] = plain_view(other).stride(axis);
        if constexpr (HasOffsets<View>) shape.begins[axis] = other.begin(axis);
      }
    }
    return shape;
  }

  /// Whether a View has memory of this shape already.
  [[nodiscard]] bool fits(const Plain& view) const {
    bool same = view.data() != nullptr;
    for (std::size_t axis = 0; axis != Plain::rank(); ++axis) {
      same = same && view.extent(axis) == extent_in<Plain>(layout, axis);
      if constexpr (has_strides<Plain>) same = same && view.stride(axis) == layout.stride[axis];
    }
    return same;
  }

  /// The container around a View of this shape.
  [[nodiscard]] View around(const Plain& view) const {
    if constexpr (HasDynamicRank<View>) {
      return View(view, rank);
    } else if constexpr (HasOffsets<View>) {
      typename View::begins_type firsts;
      std::copy_n(begins, Plain::rank(), firsts.data());
      return View(view, firsts);
    } else {
      return view;
    }
  }

 private:
  template <std::integral Extent>
  static std::size_t checked_extent(const Call& call, std::size_t axis, Extent extent) {
    const auto refuse = [&](const std::string& cause) {
      call.fail("extent " + std::to_string(axis) + " is " + std::to_string(extent) + cause);
    };
    if (std::cmp_less(extent, 0)) refuse(", which is negative");
    const auto size = static_cast<std::size_t>(extent);
    if (std::cmp_less(axis, Plain::rank_dynamic()) || size == no_extent) return size;
    // Generic code pads its extents with 0 or 1 too.
    if (std::cmp_greater_equal(axis, Plain::rank()) && size <= 1) return no_extent;
    if (std::cmp_greater_equal(axis, Plain::rank()))
      refuse(", but the View's rank is " + std::to_string(Plain::rank()));
    if (size != Plain::static_extent(axis))
      refuse(", but the View's type says " + std::to_string(Plain::static_extent(axis)));
    return size;
  }
};

/// A range of an `OffsetView` that is written in braces.
struct BracedRange {
  BracedRange() = default;
  template <std::integral First, std::integral Last>
  BracedRange(First first, Last last) : given(true), range(first, last) {}

  bool given = false;
  std::pair<std::int64_t, std::int64_t> range;
};

}  // namespace Seira::Impl
