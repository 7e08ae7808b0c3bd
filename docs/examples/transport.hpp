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

  KOKKOS_FUNCTION void operator()(std::int64_t i, std::int64_t j, std::int64_t k) const {
    constexpr double x = 0.35, y = 0.35, z = 0.87, absorption = 0.1;
    // The angular flux has a border of zeros.
    const double inflow = x * angular(i + 1 - step[0], j + 1, k + 1) +
                          y * angular(i + 1, j + 1 - step[1], k + 1) +
                          z * angular(i + 1, j + 1, k + 1 - step[2]);
    const double value = (source(i, j, k) + inflow) * (1 / (absorption + x + y + z));
    const double so_far = flux(i, j, k);
    angular(i + 1, j + 1, k + 1) = value;
    flux(i, j, k) = so_far + value / 8;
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

  void sweep(const Instance& instance, const Seira::Extents<3>& tile) const {
    Seira::deep_copy(instance, cell.flux, 0.0);
    for (int octant = 0; octant < 8; ++octant) {
      const auto upwind = cell.in_octant(octant);
      Seira::wavefront(instance, "sweep", {side, side, side}, tile, upwind,
                       {.reversed = {upwind.step[0] < 0, upwind.step[1] < 0, upwind.step[2] < 0}});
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
        upwind(at(0, n / side / side), at(1, n / side % side), at(2, n % side));
    }
    const std::vector<double> flux = read(instance, cell.flux);
    return std::equal(flux.begin(), flux.end(), serial.flux.data(),
                      [](double a, double b) { return std::abs(a - b) <= 1e-12 * b; });
  }
};

}  // namespace Example
