// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Kokkos_Core.hpp>

#ifdef KOKKOS_ENABLE_CUDA
#define SEIRA_IMPL_HAS_GPU
/// The runtime's name for a call, type or constant that CUDA and HIP spell alike.
#define SEIRA_IMPL_GPU(name) cuda##name
/// Lets a kernel take the address of its argument without copying it.
#define SEIRA_IMPL_IN_PLACE __grid_constant__
/// Each translation unit has its own pointer to the locks of large atomics.
#define SEIRA_IMPL_ENSURE_ATOMIC_LOCKS desul::ensure_cuda_lock_arrays_on_device

namespace Seira::Impl::Gpu {

using Exec = Kokkos::Cuda;
using DeviceSpace = Kokkos::CudaSpace;
using PinnedSpace = Kokkos::CudaHostPinnedSpace;
using ManagedSpace = Kokkos::CudaUVMSpace;
using Member = Kokkos::Impl::CudaTeamMember;
inline constexpr int subgroup_size = 32;
inline constexpr std::size_t max_argument_bytes = CUDART_VERSION >= 12010 ? 32764 : 4096;

template <class Driver, class Bounds>
using Launch = Kokkos::Impl::CudaParallelLaunch<Driver, Bounds>;

inline cudaStream_t stream_of(const Exec& exec) { return exec.cuda_stream(); }
inline int device_of(const Exec& exec) { return exec.cuda_device(); }
inline const cudaDeviceProp& properties(const Exec& exec) { return exec.cuda_device_prop(); }
inline cudaError_t allocate_pinned(void** data, std::size_t bytes) {
  return cudaHostAlloc(data, bytes, cudaHostAllocPortable | cudaHostAllocMapped);
}
inline cudaError_t free_pinned(void* data) { return cudaFreeHost(data); }

/// All zero for memory that the runtime does not know.
inline cudaPointerAttributes attributes_of(const void* data) {
  cudaPointerAttributes attributes{};
  if (cudaPointerGetAttributes(&attributes, data) != cudaSuccess) (void)cudaGetLastError();
  return attributes.type == cudaMemoryTypeUnregistered ? cudaPointerAttributes{} : attributes;
}

/// Sizes the buffer of large functors once, since growing it would wait for the whole device.
inline void reserve_functor_space(const Exec& exec, std::size_t bytes) {
  exec.impl_internal_space_instance()->scratch_functor(bytes);
}

}  // namespace Seira::Impl::Gpu
#endif
