// SPDX-License-Identifier: Apache-2.0

#include "benchmarks/kokkos_kernels_cg.hpp"

namespace Seira::Perf {

namespace {

void cg_kokkos_kernels(benchmark::State& state) {
  time_conjugate_gradients(state, solve_by_kokkos_kernels);
}
BENCHMARK(cg_kokkos_kernels)->Apply(conjugate_gradients_arguments);

}  // namespace

}  // namespace Seira::Perf
