// SPDX-License-Identifier: Apache-2.0
#pragma once

// A loop over a plain count needs none of the choices that Kokkos makes at each CUDA launch, and
// that cost the host half as much again as the launch itself.

#include <Seira/backend/gpu/runtime.hpp>

namespace Seira::Impl {

template <class Exec, class Functor>
struct DirectLaunch {
  static constexpr bool possible = false;
};

#ifdef KOKKOS_ENABLE_CUDA
/// Threads lie along y, as in Kokkos's own range kernel.
template <class Functor>
__global__ void count_kernel(const __grid_constant__ Functor functor, const unsigned count) {
  const unsigned i = blockIdx.x * blockDim.y + threadIdx.y;
  if (i < count) functor(i);
}

template <class Functor>
struct DirectLaunch<Kokkos::Cuda, Functor> {
  static constexpr bool possible = sizeof(Functor) <= 4000;

  static void launch(const Kokkos::Cuda& exec, unsigned count, const Functor& functor) {
    constexpr unsigned threads = 256;
    const Gpu::DeviceScope scope(exec.cuda_device());
    desul::ensure_cuda_lock_arrays_on_device();
    void* arguments[] = {const_cast<Functor*>(&functor), &count};
    Gpu::check(cudaLaunchKernel(count_kernel<Functor>, (count - 1) / threads + 1, dim3(1, threads),
                                arguments, 0, exec.cuda_stream()),
               "launch a kernel");
  }
};
#endif

}  // namespace Seira::Impl
