// SPDX-License-Identifier: Apache-2.0
#pragma once

// Rank-1 Views as the algorithms take them.

#include <Kokkos_Core.hpp>
#include <Seira/concepts.hpp>

#include <cstdint>

namespace Seira::Impl {

/// A rank-1 View without its type, so that one kernel serves them all.
template <class T>
struct Vector {
  T* data = nullptr;
  std::int64_t stride = 1;

  KOKKOS_FORCEINLINE_FUNCTION T& operator[](std::int64_t i) const { return data[i * stride]; }
};

template <class View>
auto vector_of(const View& view) {
  return Vector<typename View::value_type>{view.data(), static_cast<std::int64_t>(view.stride(0))};
}

template <class View>
auto const_vector_of(const View& view) {
  return Vector<typename View::const_value_type>{view.data(),
                                                 static_cast<std::int64_t>(view.stride(0))};
}

}  // namespace Seira::Impl
