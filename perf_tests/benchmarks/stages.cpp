// SPDX-License-Identifier: Apache-2.0
// Solves, scans and wavefronts as stages in a loop, beside their own launches.

#include <Seira.hpp>

#include "benchmarks/lower_system.hpp"
#include "benchmarks/scan.hpp"
#include "benchmarks/transport_tiles.hpp"
#include "examples/matrix_market/preconditioned_cg.hpp"
#include "support/serial.hpp"

namespace Seira::Perf {

namespace {

constexpr int trips = 20;

/// The first argument of a benchmark says whether it times the stage or the launches.
template <std::invocable Launch, Program Part>
void time_trips(benchmark::State& state, const Instance<Exec>& instance, const Launch& launch,
                const Part& stage) {
  const auto loop = repeat(trips, stage);
  time_steps(state, trips, [&] {
    if (state.range(0) != 0) return run(instance, "loop", loop);
    for (int trip = 0; trip < trips; ++trip) launch();
  });
}

void both_ways(benchmark::internal::Benchmark* benchmark, const char* name,
               const std::vector<std::int64_t>& sizes) {
  benchmark->Apply(manual_time)->ArgNames({"program", name})->ArgsProduct({{0, 1}, sizes});
}

void solve(benchmark::State& state) {
  const LowerSystem s(state.range(1));
  time_trips(
      state, s.instance, [&] { s.solver.solve(s.instance, s.b, s.x); },
      s.solver.solve_stage(s.b, s.x));
  require(state, relative_error(to_vector(s.x), s.serial_solution()) < 1e-11);
}
BENCHMARK(solve)->Apply([](auto* benchmark) { both_ways(benchmark, "side", {16, 64, 128}); });

void scan_sizes(benchmark::internal::Benchmark* benchmark) {
  both_ways(benchmark, "log2", {12, 20, 26});
}

template <class T>
void scan(benchmark::State& state) {
  const Instance<Exec> instance;
  const ScanData<T> data(std::int64_t{1} << state.range(1));
  time_trips(
      state, instance, [&] { Seira::inclusive_scan(instance, data.in, data.out); },
      inclusive_scan_stage("scan", data.in, data.out));
  require(state, data.scanned());
}
BENCHMARK_TEMPLATE(scan, int)->Apply(scan_sizes);
BENCHMARK_TEMPLATE(scan, double)->Apply(scan_sizes);

template <class T>
void functor_scan(benchmark::State& state) {
  const Instance<Exec> instance;
  const ScanData<T> data(std::int64_t{1} << state.range(1));
  time_trips(
      state, instance, [&] { Seira::parallel_scan(instance, "scan", data.range(), data); },
      scan_stage("scan", data.range(), data));
  require(state, data.scanned());
}
BENCHMARK_TEMPLATE(functor_scan, int)->Apply(scan_sizes);
BENCHMARK_TEMPLATE(functor_scan, double)->Apply(scan_sizes);

/// Each cell is one more than the larger of its upstream neighbours, and so i + j.
struct Distance {
  Kokkos::View<int**, Kokkos::LayoutRight> cells;

  KOKKOS_FUNCTION void operator()(std::int64_t i, std::int64_t j) const {
    cells(i, j) = 1 + Kokkos::max(i > 0 ? cells(i - 1, j) : -1, j > 0 ? cells(i, j - 1) : -1);
  }
};

void wavefront_of_cells(benchmark::State& state) {
  const auto instance = make_instance<Exec>("cells");
  const std::int64_t side = state.range(1);
  const Distance distance{make_view<int**, Kokkos::LayoutRight>(instance, "cells", side, side)};
  time_trips(
      state, instance, [&] { wavefront(instance, "cells", {side, side}, Kokkos::AUTO, distance); },
      wavefront_stage("cells", {side, side}, Kokkos::AUTO, distance));
  const std::vector<int> cells = to_vector(distance.cells);
  bool right = true;
  for (std::int64_t n = 0; n < side * side; ++n) right = right && cells[n] == n / side + n % side;
  require(state, right);
}
BENCHMARK(wavefront_of_cells)->Apply([](auto* benchmark) { both_ways(benchmark, "side", {512}); });

/// One octant of the transport example, checked against its serial step.
struct OctantOfTiles {
  using Kernel = TileInScratch<8, 16>;
  Kernel kernel;
  int octant;

  KOKKOS_FUNCTION void operator()(const OrderedMember<Exec>& team, const Tile<3>& tile) const {
    kernel(team, octant, tile.begin[0], tile.begin[1], tile.begin[2]);
  }
};

void wavefront_of_tiles(benchmark::State& state) {
  using Kernel = OctantOfTiles::Kernel;
  const auto instance = make_instance<Exec>("tiles");
  const auto side = static_cast<int>(state.range(1));
  const auto upwind = Example::Transport<1, 1>(instance, side, 1).upwind;
  const Kernel kernel(upwind.source, 1);
  const WavefrontOptions options{.team_size = Kernel::threads,
                                 .scratch_bytes = Kernel::scratch_bytes};
  const Extents<3> grid{side, side, side};
  const Extents<3> tile{Kernel::rows, Kernel::columns, Kernel::depth};
  const auto launch = [&](int octant) {
    wavefront(instance, "tiles", grid, tile, OctantOfTiles{kernel, octant}, options);
  };
  const auto stage = [&](int octant) {
    return wavefront_stage("tiles", grid, tile, OctantOfTiles{kernel, octant}, options);
  };
  time_trips(state, instance, [&] { launch(0); }, stage(0));

  Seira::deep_copy(instance, kernel.flux, 0.0);
  for (int octant = 0; octant < 8; ++octant)
    state.range(0) != 0 ? run(instance, "loop", repeat(1, stage(octant))) : launch(octant);
  require(state, Example::same_flux(Example::read(instance, kernel.flux),
                                    serial_transport(instance, upwind.source, 1)));
}
BENCHMARK(wavefront_of_tiles)->Apply([](auto* benchmark) { both_ways(benchmark, "side", {128}); });

/// A step is an iteration. Above 0, the first argument is one more than a `RunMode`.
void preconditioned_cg(benchmark::State& state) {
  const auto instance = make_instance<Exec>("cg");
  const Csr matrix = grid_matrix(7, static_cast<int>(state.range(1)));
  const Example::PreconditionedCg cg(instance, matrix);
  const int iterations = cg.with_launches(instance);
  const RunOptions options{.mode =
                               static_cast<RunMode>(std::max<std::int64_t>(state.range(0) - 1, 0))};
  bool same_count = true;
  time_steps(state, iterations, [&] {
    same_count &= iterations == (state.range(0) != 0 ? cg.with_program(instance, options)
                                                     : cg.with_launches(instance));
  });
  const std::vector<double> ones(matrix.rows(), 1);
  require(state, same_count && relative_residual(matrix, ones, to_vector(cg.x())) < 2e-8);
}
BENCHMARK(preconditioned_cg)->Apply([](auto* benchmark) {
  both_ways(benchmark, "side", {16, 64});
  benchmark->ArgsProduct({{2, 3}, {16, 64}});
});

}  // namespace

}  // namespace Seira::Perf
