// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Kokkos_Core.hpp>

namespace Seira {

/// The default operator of scans and reductions.
struct Plus {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T operator()(const T& left, const T& right) const {
    return static_cast<T>(left + right);
  }
};

}  // namespace Seira
