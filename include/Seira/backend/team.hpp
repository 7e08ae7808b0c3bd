// SPDX-License-Identifier: Apache-2.0
#pragma once

// Selects `TeamBackend<Exec>` for every execution space.

#include <Seira/backend/gpu/team.hpp>
#include <Seira/backend/host/team.hpp>

namespace Seira::Impl {

/// Whether the teams of an execution space are those of a GPU: many threads, in subgroups.
template <class Exec>
inline constexpr bool is_gpu = TeamBackend<Exec>::subgroup_size > 1;

}  // namespace Seira::Impl

#ifdef SEIRA_IMPL_HAS_GPU
#define SEIRA_IMPL_FOR_GPU(APPLY, ...) APPLY(Seira::Impl::Gpu::Exec __VA_OPT__(, ) __VA_ARGS__)
#else
#define SEIRA_IMPL_FOR_GPU(APPLY, ...)
#endif
#ifdef KOKKOS_ENABLE_OPENMP
#define SEIRA_IMPL_FOR_OPENMP(APPLY, ...) APPLY(Kokkos::OpenMP __VA_OPT__(, ) __VA_ARGS__)
#else
#define SEIRA_IMPL_FOR_OPENMP(APPLY, ...)
#endif
#ifdef KOKKOS_ENABLE_SERIAL
#define SEIRA_IMPL_FOR_SERIAL(APPLY, ...) APPLY(Kokkos::Serial __VA_OPT__(, ) __VA_ARGS__)
#else
#define SEIRA_IMPL_FOR_SERIAL(APPLY, ...)
#endif

#define SEIRA_IMPL_FOR_CPUS(...) \
  SEIRA_IMPL_FOR_OPENMP(__VA_ARGS__) SEIRA_IMPL_FOR_SERIAL(__VA_ARGS__)

/// Applies a macro to every enabled space that has the ordered kernel, to compile a template once.
#define SEIRA_IMPL_FOR_ORDERED_SPACES(APPLY) SEIRA_IMPL_FOR_GPU(APPLY) SEIRA_IMPL_FOR_CPUS(APPLY)
