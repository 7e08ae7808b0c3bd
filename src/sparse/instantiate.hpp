// SPDX-License-Identifier: Apache-2.0
#pragma once

// `APPLY(Exec, Scalar)` for each pair that a solver can have.

#include <Kokkos_Complex.hpp>
#include <Seira/backend/device.hpp>
#include <Seira/backend/team.hpp>

#define SEIRA_IMPL_FOR_SCALARS(Exec, APPLY) \
  APPLY(Exec, float)                        \
  APPLY(Exec, double) APPLY(Exec, Kokkos::complex<float>) APPLY(Exec, Kokkos::complex<double>)
#define SEIRA_IMPL_FOR_CPU_SCALARS(Exec, APPLY) \
  SEIRA_IMPL_FOR_SCALARS(Exec, APPLY) SEIRA_IMPL_NOT_FOR_GPU(APPLY(Exec, long double))

#define SEIRA_IMPL_FOR_GPU_SOLVERS(APPLY) SEIRA_IMPL_FOR_GPU(SEIRA_IMPL_FOR_SCALARS, APPLY)
#define SEIRA_IMPL_FOR_CPU_SOLVERS(APPLY) SEIRA_IMPL_FOR_CPUS(SEIRA_IMPL_FOR_CPU_SCALARS, APPLY)
#define SEIRA_IMPL_FOR_SOLVERS(APPLY) \
  SEIRA_IMPL_FOR_GPU_SOLVERS(APPLY) SEIRA_IMPL_FOR_CPU_SOLVERS(APPLY)
