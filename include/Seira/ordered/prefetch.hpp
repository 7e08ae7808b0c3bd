// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/backend/device.hpp>

namespace Seira {

/// Asks for the cache line of an address in a View, and does not wait for it. On HIP it does
/// nothing.
KOKKOS_FORCEINLINE_FUNCTION void prefetch(const void* address) { Impl::Device::prefetch(address); }

}  // namespace Seira
