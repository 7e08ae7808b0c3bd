// SPDX-License-Identifier: Apache-2.0
// Wavefronts beside one Kokkos launch for each diagonal of tiles, with the same tile body.

#include <cstdlib>

#include "benchmarks/timing.hpp"
#include "examples/fasta.hpp"
#include "examples/smith_waterman.hpp"
#include "examples/transport.hpp"

namespace Seira::Perf {

namespace {

using Example::Alignment;
using Team = Kokkos::TeamPolicy<Exec>::member_type;

/// The mitochondria under SEIRA_TEST_DATA, or else generated sequences of their length.
std::pair<std::string, std::string> sequences() {
  const char* const data = std::getenv("SEIRA_TEST_DATA");
  if (data == nullptr) return Example::related_sequences(16569);
  const std::string folder = std::string(data) + "/sequences/";
  return {Example::read_fasta(folder + "MT-human.fa"), Example::read_fasta(folder + "MT-orang.fa")};
}

void align_by_launches(const Exec& exec, const Alignment& alignment, int rows, int columns) {
  const int height = alignment.down.extent_int(0);
  const int width = alignment.across.extent_int(0);
  const int down = (height - 1) / rows + 1;
  const int across = (width - 1) / columns + 1;
  for (int diagonal = 0; diagonal < down + across - 1; ++diagonal) {
    const int first = std::max(0, diagonal - across + 1);
    Kokkos::TeamPolicy<Exec> policy(exec, std::min(diagonal + 1, down) - first,
                                    Subgroup<Exec>::size);
    Kokkos::parallel_for(
        "diagonal", policy.set_scratch_size(0, Kokkos::PerTeam(Alignment::scratch_bytes(columns))),
        KOKKOS_LAMBDA(const Team& team) {
          const int i = (first + team.league_rank()) * rows;
          const int j = (diagonal - first - team.league_rank()) * columns;
          alignment(
              team,
              {{i, j}, {Kokkos::min(i + rows, height), Kokkos::min(j + columns, width)}, {1, 1}});
        });
  }
}

template <bool WithSeira>
void align(benchmark::State& state) {
  static const auto pair = sequences();
  static const int expected = Example::serial_score(pair.first, pair.second);
  const Instance<Exec> instance;
  const Alignment alignment(instance, pair.first, pair.second);
  const int strips = std::max(1, static_cast<int>(state.range(0)) / Alignment::strip);
  const auto columns = static_cast<int>(state.range(1));
  time_steps(state, 1, [&] {
    alignment.clear(instance);
    if constexpr (WithSeira) {
      alignment.align(instance, strips, columns);
    } else {
      align_by_launches(Exec(), alignment, strips * Alignment::strip, columns);
    }
  });
  require(state, Example::read(instance, alignment.best).front() == expected);
}

void align_arguments(benchmark::internal::Benchmark* benchmark) {
  benchmark->Apply(manual_time)
      ->ArgNames({"rows", "columns"})
      ->ArgsProduct({{128}, {16, 32, 64, 128, 256}});
}
BENCHMARK(align<true>)->Name("align_seira")->Apply(align_arguments);
BENCHMARK(align<false>)->Name("align_launches")->Apply(align_arguments);

/// `size` divides the side.
void sweep_by_launches(const Example::Transport& transport, int size) {
  const int tiles = transport.side / size;
  Kokkos::deep_copy(Exec(), transport.cell.flux, 0.0);
  for (int octant = 0; octant < 8; ++octant) {
    const auto upwind = transport.cell.in_octant(octant);
    Kokkos::TeamPolicy<Exec> policy(tiles * tiles,
                                    on_gpu ? Example::Transport::team_size(size) : 1);
    policy.set_scratch_size(0, Kokkos::PerTeam(Example::Transport::scratch_bytes(size)));
    for (int diagonal = 0; diagonal < 3 * tiles - 2; ++diagonal) {
      Kokkos::parallel_for(
          "diagonal", policy, KOKKOS_LAMBDA(const Team& team) {
            const int i = team.league_rank() / tiles;
            const int j = team.league_rank() % tiles;
            const int place[] = {i, j, diagonal - i - j};
            if (place[2] < 0 || place[2] >= tiles) return;
            Tile<3> tile{{}, {}, upwind.step};
            for (int axis = 0; axis < 3; ++axis) {
              tile.begin[axis] =
                  size * (upwind.step[axis] > 0 ? place[axis] : tiles - 1 - place[axis]);
              tile.end[axis] = tile.begin[axis] + size;
            }
            upwind.sweep_tile(team, tile);
          });
    }
  }
}

template <bool WithSeira>
void sweep(benchmark::State& state) {
  const Instance<Exec> instance;
  const Example::Transport transport(instance, 128);
  const auto size = static_cast<int>(state.range(0));
  time_steps(state, 1, [&] {
    if constexpr (WithSeira) {
      transport.sweep(instance, size);
    } else {
      sweep_by_launches(transport, size);
    }
  });
  require(state, transport.matches_serial_sweep(instance));
}

void sweep_arguments(benchmark::internal::Benchmark* benchmark) {
  benchmark->Apply(manual_time)->Iterations(10)->ArgName("tile")->Arg(4)->Arg(8)->Arg(16);
}
BENCHMARK(sweep<true>)->Name("sweep_seira")->Apply(sweep_arguments);
BENCHMARK(sweep<false>)->Name("sweep_launches")->Apply(sweep_arguments);

}  // namespace

}  // namespace Seira::Perf
