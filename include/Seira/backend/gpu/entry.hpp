// SPDX-License-Identifier: Apache-2.0
#pragma once

// The kernels that Seira launches without Kokkos.

#include <Seira/backend/gpu/team.hpp>

#ifdef SEIRA_IMPL_HAS_GPU
namespace Seira::Impl::Gpu {

/// The member has no scratch, since `TeamBackend::Team` makes the members that bodies see.
__device__ __forceinline__ Member hardware_member() {
  return {nullptr, 0, 0, nullptr, 0, static_cast<int>(blockIdx.x), static_cast<int>(gridDim.x)};
}

template <class Kernel>
__global__ void team_kernel(const SEIRA_IMPL_IN_PLACE Kernel kernel) {
  kernel(hardware_member());
}

template <class Kernel, unsigned Threads, unsigned Teams>
__global__ __launch_bounds__(Threads, Teams) void bounded_team_kernel(
    const SEIRA_IMPL_IN_PLACE Kernel kernel) {
  kernel(hardware_member());
}

template <class Kernel, class Bounds>
const void* entry() {
  SEIRA_IMPL_ENSURE_ATOMIC_LOCKS();
  if constexpr (Bounds::maxTperB == 0) {
    return reinterpret_cast<const void*>(&team_kernel<Kernel>);
  } else {
    return reinterpret_cast<const void*>(
        &bounded_team_kernel<Kernel, Bounds::maxTperB, Bounds::minBperSM>);
  }
}

}  // namespace Seira::Impl::Gpu
#endif
