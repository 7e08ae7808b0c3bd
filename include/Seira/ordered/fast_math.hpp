// SPDX-License-Identifier: Apache-2.0
#pragma once

// For kernels whose time is one chain of dependent instructions. On a GPU each is one hardware
// instruction, with a relative error near 2^-22 that grows with |x| for `fast_exp`.

#include <Seira/backend/device.hpp>

namespace Seira {

[[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION float fast_exp(float x) {
  return Impl::Device::fast_exp(x);
}

[[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION float fast_reciprocal(float x) {
  return Impl::Device::fast_reciprocal(x);
}

}  // namespace Seira
