// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Kokkos_Core.hpp>
#include <Seira/concepts.hpp>

#include <cstddef>
#include <cstdint>

namespace Seira::Impl {

/// The bytes of a View.
struct Region {
  struct Axis {
    std::int64_t count = 1;
    std::int64_t stride = 0;
    friend bool operator==(const Axis&, const Axis&) = default;
  };

  std::uintptr_t first = 0;
  /// The first axis is the bytes of an element.
  Axis axes[9] = {};

  /// Of a `Kokkos::View` or a `std::span`.
  template <class T>
  static Region of(const T& memory) {
    constexpr std::int64_t bytes = sizeof(*memory.data());
    Region region{reinterpret_cast<std::uintptr_t>(memory.data()), {{bytes, 1}}};
    if constexpr (!Kokkos::is_view_v<T>) {
      region.axes[1] = {std::ssize(memory), bytes};
    } else if constexpr (T::rank() > 0) {
      for (std::size_t axis = 0; axis < T::rank(); ++axis) {
        region.axes[axis + 1] = {static_cast<std::int64_t>(memory.extent(axis)),
                                 bytes * static_cast<std::int64_t>(memory.stride(axis))};
      }
    }
    return region;
  }

  [[nodiscard]] bool empty() const;
  /// Whether they share a byte.
  [[nodiscard]] bool intersects(const Region& other) const;
  /// Whether they do so without being the same elements in the same order.
  [[nodiscard]] bool intersects_partly(const Region& other) const;
  friend bool operator==(const Region&, const Region&) = default;
};

}  // namespace Seira::Impl
