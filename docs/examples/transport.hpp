// SPDX-License-Identifier: Apache-2.0
#pragma once

// An upwind transport sweep over all eight octants of a cube, with vacuum around it.

#include <Seira/algorithms/wavefront.hpp>

#include "common.hpp"

namespace Example {

/// One direction's step in a cell. `Field` is any rank-3 View.
template <class Field>
struct Upwind {
  Field source, angular, flux;
  Kokkos::Array<int, 3> step = {};

  static KOKKOS_FUNCTION double outflow(double emitted, double from_x, double from_y,
                                        double from_z) {
    constexpr double x = 0.35, y = 0.35, z = 0.87, absorption = 0.1;
    return (emitted + x * from_x + y * from_y + z * from_z) * (1 / (absorption + x + y + z));
  }

  /// The angular flux has a border of zeros.
  KOKKOS_FUNCTION void sweep_cell(std::int64_t i, std::int64_t j, std::int64_t k) const {
    angular(i + 1, j + 1, k + 1) =
        outflow(source(i, j, k), angular(i + 1 - step[0], j + 1, k + 1),
                angular(i + 1, j + 1 - step[1], k + 1), angular(i + 1, j + 1, k + 1 - step[2]));
    flux(i, j, k) += angular(i + 1, j + 1, k + 1) / 8;
  }

  /// A GPU team sweeps a copy of the tile and its upstream faces in scratch, where a step is short.
  KOKKOS_FUNCTION void sweep_tile(const Kokkos::TeamPolicy<Exec>::member_type& team,
                                  const Seira::Tile<3>& tile) const {
    if (team.team_size() == 1) {
      tile.for_each_cell(team, [&](auto... index) { sweep_cell(index...); });
      return;
    }
    const int row = tile.extent(2) + 1;
    const int plane = row * (tile.extent(1) + 1);
    const int size = plane * (tile.extent(0) + 1);
    auto* const copy = static_cast<double*>(team.team_shmem().get_shmem(size * sizeof(double)));
    // Along each axis the copy starts with the upstream face.
    const auto for_copy = [&](const auto& f) {
      const auto at = [&](int axis, int place) {
        return step[axis] > 0 ? tile.begin[axis] + place - 1 : tile.end[axis] - place;
      };

      for (int n = team.team_rank(); n < size; n += team.team_size()) {
        const int i = n / plane, j = n % plane / row, k = n % row;
        f(n, i == 0 || j == 0 || k == 0, at(0, i), at(1, j), at(2, k));
      }
    };
    for_copy([&](int n, bool face, auto i, auto j, auto k) {
      copy[n] = *(face ? &angular(i + 1, j + 1, k + 1) : &source(i, j, k));
    });
    team.team_barrier();
    const Seira::Tile<3> inside{
        {1, 1, 1}, {tile.extent(0) + 1, tile.extent(1) + 1, row}, {1, 1, 1}};
    inside.for_each_cell(team, [&](int i, int j, int k) {
      double* const own = copy + i * plane + j * row + k;
      *own = outflow(*own, own[-plane], own[-row], own[-1]);
    });
    for_copy([&](int n, bool face, auto i, auto j, auto k) {
      if (face) return;
      angular(i + 1, j + 1, k + 1) = copy[n];
      Kokkos::atomic_add(&flux(i, j, k), copy[n] / 8);  // needs no wait for the old value
    });
  }

  KOKKOS_FUNCTION void operator()(const Seira::OrderedMember<Exec>& team,
                                  const Seira::Tile<3>& tile) const {
    sweep_tile(team, tile);
  }

  [[nodiscard]] Upwind in_octant(int octant) const {
    return {
        source, angular, flux, {1 - (octant << 1 & 2), 1 - (octant & 2), 1 - (octant >> 1 & 2)}};
  }
};

struct Transport {
  using Field = Kokkos::View<double***, Kokkos::LayoutRight>;
  int side;
  Upwind<Field> cell;

  Transport(const Instance& instance, int cells) : side(cells) {
    const auto field = [&](int n) {
      return Seira::make_view<double***, Kokkos::LayoutRight>(instance, "field", n, n, n);
    };
    cell = {field(side), field(side + 2), field(side)};
    const auto source = Seira::create_mirror_view(instance, cell.source);
    instance.fence();
    for (std::size_t n = 0; n < source.size(); ++n)
      source.data()[n] = static_cast<double>(n * n % 11);
    Seira::deep_copy(instance, cell.source, source);
  }

  static int team_size(int tile) { return std::clamp(tile * tile * tile * 2, 32, 512); }
  static std::size_t scratch_bytes(int tile) {
    return sizeof(double) * (tile + 1) * (tile + 1) * (tile + 1);
  }

  void sweep(const Instance& instance, int tile) const {
    Seira::deep_copy(instance, cell.flux, 0.0);
    for (int octant = 0; octant < 8; ++octant) {
      const auto upwind = cell.in_octant(octant);
      Seira::wavefront(instance, "sweep", {side, side, side}, {tile, tile, tile}, upwind,
                       {.reversed = {upwind.step[0] < 0, upwind.step[1] < 0, upwind.step[2] < 0},
                        .team_size = team_size(tile),
                        .scratch_bytes = scratch_bytes(tile)});
    }
  }

  /// Whether the flux is that of plain serial loops, to rounding.
  [[nodiscard]] bool matches_serial_sweep(const Instance& instance) const {
    using Host = Kokkos::View<double***, Kokkos::LayoutRight, Kokkos::HostSpace>;
    std::vector<double> source = read(instance, cell.source);
    const Upwind<Host> serial{Host(source.data(), side, side, side),
                              Host("angular", side + 2, side + 2, side + 2),
                              Host("flux", side, side, side)};
    for (int octant = 0; octant < 8; ++octant) {
      const auto upwind = serial.in_octant(octant);
      const auto at = [&](int axis, int place) {
        return upwind.step[axis] > 0 ? place : side - 1 - place;
      };
      for (int n = 0; n < side * side * side; ++n)
        upwind.sweep_cell(at(0, n / side / side), at(1, n / side % side), at(2, n % side));
    }
    const std::vector<double> flux = read(instance, cell.flux);
    return std::equal(flux.begin(), flux.end(), serial.flux.data(),
                      [](double a, double b) { return std::abs(a - b) <= 1e-12 * b; });
  }
};

}  // namespace Example
