// SPDX-License-Identifier: Apache-2.0
#pragma once

// What a persistent kernel needs of Kokkos's teams on each back end. `TeamBackend<Exec>` has a
// host part, which sizes a launch, and a class `Team`, which lives in each thread of the kernel.

#include <Seira/backend/device.hpp>

#include <cstddef>
#include <cstring>

namespace Seira::Impl {

template <class Exec>
struct TeamBackend {
  static constexpr bool supported = false;
};

/// Bytes of scratch for a whole team, by level.
struct TeamScratch {
  std::size_t bytes[2] = {0, 0};
  /// Level 1 for all teams, where the back end does not take it from Kokkos.
  char* level_one = nullptr;
};

/// Where one thread of a team leaves a small value for the others.
template <int Words>
struct SharedValue {
  Device::Word words[Words];

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void set(const T& value) {
    static_assert(sizeof(T) <= sizeof(words));
    memcpy(words, &value, sizeof(T));
  }
  template <class T>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION T get() const {
    T value;
    memcpy(static_cast<void*>(&value), words, sizeof(T));
    return value;
  }
};

}  // namespace Seira::Impl
