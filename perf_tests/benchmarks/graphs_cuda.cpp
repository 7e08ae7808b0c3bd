// SPDX-License-Identifier: Apache-2.0
// A solve and a scan, captured by the application and as launches.

#include <Seira.hpp>
#include <numeric>

#include "benchmarks/timing.hpp"
#include "support/serial.hpp"
#include "support/views.hpp"

namespace Seira::Perf {

namespace {

void solve_and_scan(benchmark::State& state) {
  constexpr int trips = 20;
  const auto instance = make_instance<Exec>("solve");
  const cudaStream_t stream = instance.exec().cuda_stream();
  const Csr matrix = triangle_of(grid_matrix(7, static_cast<int>(state.range(1))), true);
  const std::vector<double> host_b = right_hand_side(matrix.rows());
  const TriangularSolver solver(instance, to_view<Exec, int>("row_map", matrix.row_map),
                                to_view<Exec, int>("entries", matrix.entries),
                                to_view<Exec, double>("values", matrix.values), Triangle::Lower);
  const auto b = to_view<Exec, double>("b", host_b);
  const auto x = make_view<double*>(instance, "x", matrix.rows());
  const auto launch = [&] {
    solver.solve(instance, b, x);
    Seira::inclusive_scan(instance, x, x);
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
  std::vector<double> expected(host_b.size());
  serial_substitution(matrix, true, host_b, expected);
  std::partial_sum(expected.begin(), expected.end(), expected.begin());
  require(state, relative_error(to_vector(x), expected) < 1e-10);
  cudaGraphExecDestroy(ready);
  cudaGraphDestroy(graph);
}
BENCHMARK(solve_and_scan)
    ->Apply(manual_time)
    ->ArgNames({"replayed", "side"})
    ->ArgsProduct({{0, 1}, {16, 64, 128}});

}  // namespace

}  // namespace Seira::Perf
