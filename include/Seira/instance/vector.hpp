// SPDX-License-Identifier: Apache-2.0
#pragma once

// Rank-1 Views as the algorithms take them.

#include <Kokkos_Core.hpp>
#include <concepts>
#include <cstdint>
#include <type_traits>

namespace Seira {

/// A rank-1 View that kernels of `Exec` can reach.
template <class T, class Exec>
concept VectorOn = Kokkos::is_view_v<T> && T::rank() == 1 &&
                   bool{Kokkos::SpaceAccessibility<Exec, typename T::memory_space>::accessible};

template <class T, class Exec>
concept WritableVectorOn = VectorOn<T, Exec> && !std::is_const_v<typename T::value_type>;

namespace Impl {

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

}  // namespace Impl
}  // namespace Seira
