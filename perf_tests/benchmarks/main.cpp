// SPDX-License-Identifier: Apache-2.0
#include <string>

#include "benchmarks/timing.hpp"

namespace {
bool any_wrong = false;
}

void Seira::Perf::require(benchmark::State& state, bool right) {
  if (right) return;
  any_wrong = true;
  state.SkipWithError("wrong answer");
}

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  const Seira::Perf::Exec exec;
  benchmark::AddCustomContext("kokkos_version", std::to_string(KOKKOS_VERSION));
  benchmark::AddCustomContext("back_end", Seira::Perf::Exec::name());
  benchmark::AddCustomContext("concurrency", std::to_string(exec.concurrency()));
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return any_wrong ? 1 : 0;
}
