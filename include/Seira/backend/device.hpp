// SPDX-License-Identifier: Apache-2.0
#pragma once

// Selects the primitives of `Seira::Impl::Device` for the processor being compiled for.

#include <Kokkos_Core.hpp>

#if defined(__CUDA_ARCH__)
#include <Seira/backend/cuda/device.hpp>
#define SEIRA_IMPL_UNROLL _Pragma("unroll")
#elif defined(__HIP_DEVICE_COMPILE__)
#include <Seira/backend/hip/device.hpp>
#define SEIRA_IMPL_UNROLL _Pragma("unroll")
#else
#include <Seira/backend/host/device.hpp>
#define SEIRA_IMPL_UNROLL
#endif
