// SPDX-License-Identifier: Apache-2.0
#pragma once

// The example's transport sweep as tile kernels written by hand, for the peers of
// `Seira::recurrence`. Both keep only the faces between tiles, and need a side that tiles divide.

#include <Seira/algorithms/wavefront.hpp>
#include <map>

#include "benchmarks/timing.hpp"
#include "examples/transport.hpp"

namespace Seira::Perf {

/// The flux that a source gives. It is remembered, since the largest takes seconds.
template <AnyView Field>
const std::vector<double>& serial_transport(const Instance<Exec>& instance, const Field& source,
                                            int angles) {
  static std::map<std::array<int, 2>, std::vector<double>> known;
  std::vector<double>& flux = known[{source.extent_int(0), angles}];
  if (flux.empty())
    flux = Example::serial_flux(Example::read(instance, source), source.extent_int(0), angles,
                                source.extent_int(3));
  return flux;
}

/// What both kernels work on. A place counts from the octant's corner.
struct TransportData {
  using Team = Kokkos::TeamPolicy<Exec>::member_type;

  /// By group, and then by cell, which suits these kernels best.
  using Field = Kokkos::View<double****, Kokkos::LayoutRight>;

  Field source, flux;
  /// By group and angle.
  Kokkos::View<Example::Ray**, Kokkos::LayoutRight> rays;
  /// By octant and group, by axis, by the two other places, and by angle.
  Kokkos::View<double*> faces;
  int side, angles, groups;

  /// It takes a copy of the example's source.
  template <AnyView ByCell>
  TransportData(const ByCell& by_cell, int angle_count)
      : source("source", by_cell.extent(3), by_cell.extent(0), by_cell.extent(0),
               by_cell.extent(0)),
        flux("flux", source.layout()),
        rays("rays", source.extent(0), angle_count),
        faces("faces", 8 * 3 * source.size() / source.extent(1) * angle_count),
        side(source.extent_int(1)),
        angles(angle_count),
        groups(source.extent_int(0)) {
    Kokkos::deep_copy(in_order_of_cells(source), by_cell);
    const auto host = Kokkos::create_mirror_view(rays);
    for (int n = 0; n < groups * angles; ++n)
      host.data()[n] = Example::Ray::of(n % angles, angles, n / angles);
    Kokkos::deep_copy(rays, host);
  }

  /// The same elements, with the example's order of indices.
  [[nodiscard]] Kokkos::View<double****, Kokkos::LayoutStride> in_order_of_cells(
      const Field& field) const {
    return Kokkos::View<double****, Kokkos::LayoutStride>(
        field.data(),
        Kokkos::LayoutStride(side, side * side, side, side, side, 1, groups, side * side * side));
  }

  [[nodiscard]] KOKKOS_FUNCTION double* face(int sweep, int axis, int first, int second) const {
    return &faces((((sweep * 3 + axis) * side + first) * side + second) * angles);
  }

  /// Into `source` and `flux`.
  [[nodiscard]] KOKKOS_FUNCTION int index(int sweep, int i, int j, int k) const {
    const auto at = [&](int bit, int place) {
      return (sweep & bit) != 0 ? side - 1 - place : place;
    };
    return ((sweep / 8 * side + at(1, i)) * side + at(2, j)) * side + at(4, k);
  }
};

/// For one angle. A team sweeps a copy of the tile in scratch, with a thread for each line.
template <int Side, int Depth>
struct TileInScratch : TransportData {
  static constexpr int rows = Side, columns = Side, depth = Depth;
  static constexpr int threads = on_gpu ? Side * Side : 1;
  static constexpr int row = Depth + 2, plane = row * (Side + 1);
  static constexpr std::size_t scratch_bytes = sizeof(double) * plane * (Side + 1);

  using TransportData::TransportData;

  KOKKOS_FUNCTION void operator()(const Team& team, int sweep, int i, int j, int k) const {
    // Along each axis the copy starts with the upstream face.
    double* const copy = scratch_of<double>(team) + plane + row + 1;
    const auto each = [&](auto count, const auto& f) {
      SEIRA_UNROLL
      for (int n = 0; n < decltype(count)::value / threads; ++n) f(n * threads + team.team_rank());
    };
    const auto each_cell = [&](const auto& f) {
      each(std::integral_constant<int, Side * Side * Depth>(), [&](int n) {
        const int a = n / (Side * Depth), b = n / Depth % Side, c = n % Depth;
        f(copy[a * plane + b * row + c], index(sweep, i + a, j + b, k + c));
      });
    };
    const auto each_face = [&](int across, int along, const auto& f) {
      each(std::integral_constant<int, Side * Depth>(), [&](int n) {
        const int line = n / Depth, c = n % Depth;
        f(copy[across * plane + line * row + c], face(sweep, 0, j + line, k + c), i);
        f(copy[line * plane + across * row + c], face(sweep, 1, i + line, k + c), j);
      });
      each(std::integral_constant<int, Side * Side>(), [&](int n) {
        f(copy[n / Side * plane + n % Side * row + along],
          face(sweep, 2, i + n / Side, j + n % Side), k);
      });
    };
    const Example::Ray ray = rays(sweep / 8, 0);
    each_cell([&](double& own, int at) { own = source.data()[at]; });
    each_face(-1, -1,
              [](double& own, const double* from, int place) { own = place > 0 ? *from : 0; });
    team.team_barrier();
    const Tile<3> inside{{0, 0, 0}, {Side, Side, Depth}, {1, 1, 1}};
    inside.for_each_cell(team, [&](int a, int b, int c) {
      double* const own = copy + a * plane + b * row + c;
      *own = ray.outflow(*own, own[-plane], own[-row], own[-1]);
    });
    each_face(Side - 1, Depth - 1, [](double own, double* to, int /*place*/) { *to = own; });
    each_cell([&](double own, int at) { Kokkos::atomic_add(flux.data() + at, own / 8); });
  }
};

/// For 32 angles. Each has a lane, which keeps a plane of the tile in registers.
template <int Depth>
struct LaneAnAngle : TransportData {
  static constexpr int rows = 4, columns = 8, depth = Depth, cells = rows * columns;
  static constexpr int threads = 32;
  static constexpr std::size_t scratch_bytes = 0;

  using TransportData::TransportData;

  KOKKOS_FUNCTION void operator()(const Team& team, int sweep, int i, int j, int k) const {
    using Lanes = Subgroup<Exec>;
    const int lane = team.team_rank();
    const Example::Ray ray = rays(sweep / 8, lane);
    double plane[cells];
    SEIRA_UNROLL
    for (int n = 0; n < cells; ++n)
      plane[n] = k > 0 ? face(sweep, 2, i + n / columns, j + n % columns)[lane] : 0;

    // Lane n also loads the source of cell n and adds its flux. Each plane loads for the next.
    double next[columns + rows + 1];
    const auto load = [&](int along) {
      SEIRA_UNROLL
      for (int n = 0; n < columns; ++n) next[n] = i > 0 ? face(sweep, 0, j + n, along)[lane] : 0;
      SEIRA_UNROLL
      for (int n = 0; n < rows; ++n)
        next[columns + n] = j > 0 ? face(sweep, 1, i + n, along)[lane] : 0;
      next[columns + rows] =
          source.data()[index(sweep, i + lane / columns, j + lane % columns, along)];
    };
    load(k);
    for (int along = k; along < k + Depth; ++along) {
      double sums[cells];
      SEIRA_UNROLL
      for (int n = 0; n < cells; ++n) {
        sums[n] = plane[n] = ray.outflow(
            Lanes::shuffle(next[columns + rows], n), n < columns ? next[n] : plane[n - columns],
            n % columns == 0 ? next[columns + n / columns] : plane[n - 1], plane[n]);
      }
      if (along + 1 < k + Depth) load(along + 1);
      SEIRA_UNROLL
      for (int n = 0; n < columns; ++n) {
        if (i + rows < side) face(sweep, 0, j + n, along)[lane] = plane[cells - columns + n];
      }
      SEIRA_UNROLL
      for (int n = 0; n < rows; ++n) {
        if (j + columns < side)
          face(sweep, 1, i + n, along)[lane] = plane[n * columns + columns - 1];
      }
      // In each round a lane keeps half of its cells and hands the others to its partner.
      SEIRA_UNROLL
      for (int n = 0; n < cells - 1; ++n) {
        const int half = n < 16 ? 16 : n < 24 ? 8 : n < 28 ? 4 : n < 30 ? 2 : 1;
        const bool upper = (lane & half) != 0;
        const double low = sums[n % half], high = sums[n % half + half];
        sums[n % half] = (upper ? high : low) + Lanes::shuffle(upper ? low : high, lane ^ half);
      }
      Kokkos::atomic_add(flux.data() + index(sweep, i + lane / columns, j + lane % columns, along),
                         sums[0] / (8 * threads));
    }
    if (k + Depth == side) return;
    SEIRA_UNROLL
    for (int n = 0; n < cells; ++n)
      face(sweep, 2, i + n / columns, j + n % columns)[lane] = plane[n];
  }
};

}  // namespace Seira::Perf
