// SPDX-License-Identifier: Apache-2.0
#include "benchmarks/timing.hpp"

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  return Seira::Perf::run_benchmarks(argc, argv);
}
