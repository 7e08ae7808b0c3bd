// SPDX-License-Identifier: Apache-2.0
#pragma once

// Upwind transport sweeps through a cube with vacuum around it: every octant, angle and energy
// group in one launch. The angular flux is never stored, only its sum, the scalar flux.

#include <Seira/algorithms/recurrence.hpp>
#include <numbers>

#include "common.hpp"

namespace Example {

/// A cell's outflow in one direction is the sum of its source and its three inflows, each times its
/// factor here.
struct alignas(16) Ray {
  double source, x, y, z;

  /// For one of `angles` directions that spiral evenly over an octant.
  static Ray of(int angle, int angles, int group) {
    const double z = (angle + 0.5) / angles;
    const double turn = std::numbers::pi / 2 * std::fmod((angle + 0.5) * std::numbers::phi, 1.0);
    const double x = std::sqrt(1 - z * z) * std::cos(turn),
                 y = std::sqrt(1 - z * z) * std::sin(turn);
    const double absorption = 0.1 * (1 + group);
    const double share = 1 / (absorption + x + y + z);
    return {share, x * share, y * share, z * share};
  }

  [[nodiscard]] KOKKOS_FUNCTION double outflow(double emitted, double from_x, double from_y,
                                               double from_z) const {
    return source * emitted + x * from_x + y * from_y + z * from_z;
  }
};

/// A sweep carries `Angles` directions of one octant and one group. They share the load of the
/// source and the update of the flux, which cost more than the arithmetic.
template <int Angles, int Groups>
struct Upwind {
  using Flows = Kokkos::Array<double, Angles>;
  /// By cell, and then by energy group. Neighbouring sweeps have neighbouring groups.
  using Field = Kokkos::View<double*** [Groups], Kokkos::LayoutRight>;
  static constexpr bool sweeps_are_adjacent = Groups > 1;

  Field source, flux;
  /// By sweep, which is the fastest index, and by angle.
  Kokkos::View<Ray* [Angles], Kokkos::LayoutLeft> rays;
  double weight;

  KOKKOS_FUNCTION Flows boundary(Seira::SweepCell /*cell*/) const { return {}; }

  KOKKOS_FUNCTION double load(Seira::SweepCell cell) const {
    return source(cell.i, cell.j, cell.k, cell.sweep % Groups);
  }

  KOKKOS_FUNCTION Flows operator()(Seira::SweepCell cell, const Flows& x, const Flows& y,
                                   const Flows& z, double emitted) const {
    Flows out;
    for (int n = 0; n < Angles; ++n)
      out[n] = rays(cell.sweep, n).outflow(emitted, x[n], y[n], z[n]);
    return out;
  }

  KOKKOS_FUNCTION void store(Seira::SweepCell cell, const Flows& flows) const {
    double sum = 0;
    for (int n = 0; n < Angles; ++n) sum += flows[n];
    Kokkos::atomic_add(&flux(cell.i, cell.j, cell.k, cell.sweep % Groups), weight * sum);
  }
};

inline std::array<bool, 3> corner_of(int octant) {
  return {(octant & 1) != 0, (octant & 2) != 0, (octant & 4) != 0};
}

template <int Angles, int Groups>
struct Transport {
  Upwind<Angles, Groups> upwind;
  /// Octant by octant.
  std::vector<Seira::SweepBox<3>> boxes;

  /// An octant has `angles` directions, a multiple of `Angles`.
  Transport(const Instance& a, int side, int angles) {
    const int sweeps = 8 * angles / Angles * Groups;
    const auto field = [&](const char* label) {
      return Seira::make_view<double*** [Groups], Kokkos::LayoutRight>(a, label, side, side, side);
    };
    upwind = {field("source"), field("flux"),
              Seira::make_view<Ray* [Angles], Kokkos::LayoutLeft>(a, "rays", sweeps),
              1.0 / (8 * angles)};
    const auto source = Seira::create_mirror_view(a, upwind.source);
    const auto rays = Seira::create_mirror_view(a, upwind.rays);
    a.fence();
    for (std::size_t n = 0; n < source.size(); ++n)
      source.data()[n] = static_cast<double>(n * n % 11);
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      const int first = sweep / Groups * Angles;
      for (int n = 0; n < Angles; ++n)
        rays(sweep, n) = Ray::of((first + n) % angles, angles, sweep % Groups);
      boxes.push_back({{side, side, side}, corner_of(first / angles)});
    }
    Seira::deep_copy(a, upwind.source, source);
    Seira::deep_copy(a, upwind.rays, rays);
  }

  void sweep(const Instance& a) const {
    Seira::deep_copy(a, upwind.flux, 0.0);
    Seira::recurrence(a, "sweep", boxes, upwind);
  }
};

/// The same scalar flux from plain loops.
inline std::vector<double> serial_flux(const std::vector<double>& source, int side, int angles,
                                       int groups) {
  std::vector<double> flux(source.size());
  for (int sweep = 0; sweep < 8 * angles * groups; ++sweep) {
    const int group = sweep / 8 / angles;
    const Ray ray = Ray::of(sweep / 8 % angles, angles, group);
    const std::array reversed = corner_of(sweep % 8);
    const auto at = [&](int axis, int place) { return reversed[axis] ? side - 1 - place : place; };
    std::vector<double> plane(side * side);
    for (int line = 0; line < side * side; ++line) {
      const int j = line % side;
      double* const row = &plane[j * side];
      for (int k = 0; k < side; ++k) {
        const int cell =
            ((at(0, line / side) * side + at(1, j)) * side + at(2, k)) * groups + group;
        row[k] =
            ray.outflow(source[cell], row[k], j > 0 ? row[k - side] : 0, k > 0 ? row[k - 1] : 0);
        flux[cell] += row[k] / (8 * angles);
      }
    }
  }
  return flux;
}

inline bool same_flux(const std::vector<double>& actual, const std::vector<double>& expected) {
  return std::ranges::equal(
      actual, expected, [](double x, double y) { return y > 0 && std::abs(x - y) <= 1e-12 * y; });
}

}  // namespace Example
