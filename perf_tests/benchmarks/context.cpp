// SPDX-License-Identifier: Apache-2.0
// What every benchmark program does around its benchmarks.
#include <string>
#include <string_view>

#include "benchmarks/timing.hpp"

#if __has_include("compiler.hpp")
#include "compiler.hpp"
#else
#define SEIRA_COMPILER "unknown"
#endif

namespace Seira::Perf {
namespace {

bool any_wrong = false;

class Silence final : public benchmark::BenchmarkReporter {
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& /*runs*/) override {}
};

}  // namespace

void require(benchmark::State& state, bool right) {
  if (right) return;
  any_wrong = true;
  state.SkipWithError("wrong answer");
}

int run_benchmarks(int argc, char** argv, bool quiet) {
  const auto names_a_file = [](std::string_view argument) {
    return argument.starts_with("--benchmark_out");
  };
  if (quiet) argc = static_cast<int>(std::remove_if(argv, argv + argc, names_a_file) - argv);
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  const Exec exec;
  benchmark::AddCustomContext("kokkos_version", std::to_string(KOKKOS_VERSION));
  benchmark::AddCustomContext("back_end", Exec::name());
  benchmark::AddCustomContext("concurrency", std::to_string(exec.concurrency()));
  benchmark::AddCustomContext("compiler", SEIRA_COMPILER);
  Silence silence;
  benchmark::RunSpecifiedBenchmarks(quiet ? &silence : nullptr);
  benchmark::Shutdown();
  return any_wrong ? 1 : 0;
}

}  // namespace Seira::Perf
