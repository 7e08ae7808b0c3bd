// SPDX-License-Identifier: Apache-2.0
// A solve and a scan, captured by the application and as launches.

#include <Seira.hpp>
#include <numeric>

#include "benchmarks/lower_system.hpp"

namespace Seira::Perf {

namespace {

void solve_and_scan(benchmark::State& state) {
  constexpr int trips = 20;
  const LowerSystem s(state.range(1));
  const cudaStream_t stream = s.instance.exec().cuda_stream();
  const auto launch = [&] {
    s.solver.solve(s.instance, s.b, s.x);
    Seira::inclusive_scan(s.instance, s.x, s.x);
  };
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  launch();
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&ready, graph);
  time_steps(state, trips, [&] {
    for (int trip = 0; trip < trips; ++trip)
      state.range(0) != 0 ? (void)cudaGraphLaunch(ready, stream) : launch();
  });
  std::vector<double> expected = s.serial_solution();
  std::partial_sum(expected.begin(), expected.end(), expected.begin());
  require(state, relative_error(to_vector(s.x), expected) < 1e-10);
  cudaGraphExecDestroy(ready);
  cudaGraphDestroy(graph);
}
BENCHMARK(solve_and_scan)
    ->Apply(manual_time)
    ->ArgNames({"replayed", "side"})
    ->ArgsProduct({{0, 1}, {16, 64, 128}});

}  // namespace

}  // namespace Seira::Perf
