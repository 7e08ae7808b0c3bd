// SPDX-License-Identifier: Apache-2.0
#pragma once

// Selects the primitives of `Seira::Impl::Device` for the processor being compiled for.
// SEIRA_UNROLL and SEIRA_NO_UNROLL are public: in GPU code they unroll the next loop, or forbid it.

#include <Kokkos_Core.hpp>

#if defined(__CUDA_ARCH__)
#include <Seira/backend/cuda/device.hpp>
#define SEIRA_UNROLL _Pragma("unroll")
#define SEIRA_NO_UNROLL _Pragma("unroll 1")
#elif defined(__HIP_DEVICE_COMPILE__)
#include <Seira/backend/hip/device.hpp>
#define SEIRA_UNROLL _Pragma("unroll")
#define SEIRA_NO_UNROLL _Pragma("unroll 1")
#else
#include <Seira/backend/host/device.hpp>
#define SEIRA_UNROLL
#define SEIRA_NO_UNROLL
#endif

/// Before a function that calls a user's callable, which for a host instance may be host code
/// alone.
#ifdef __NVCC__
#define SEIRA_IMPL_HOST_CALLS_ALLOWED _Pragma("nv_exec_check_disable")
#else
#define SEIRA_IMPL_HOST_CALLS_ALLOWED
#endif

/// Before a CPU's function whose loops gain from vectors. GCC then compiles it for AVX2 too, and
/// the program takes that copy where it can run. Results do not change, since AVX2 has no fused
/// multiply-add. ThreadSanitizer cannot run the code that chooses.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__AVX2__) && !defined(__clang__) && \
    !defined(__NVCC__) && !defined(__NVCOMPILER) && !defined(__SANITIZE_THREAD__)
#define SEIRA_IMPL_WIDE_VECTORS [[gnu::target_clones("avx2", "default")]]
#else
#define SEIRA_IMPL_WIDE_VECTORS
#endif

/// Its arguments, unless the compiler is making GPU code.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define SEIRA_IMPL_NOT_FOR_GPU(...)
#else
#define SEIRA_IMPL_NOT_FOR_GPU(...) __VA_ARGS__
#endif
