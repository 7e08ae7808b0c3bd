// SPDX-License-Identifier: Apache-2.0
#pragma once

// Whether a triangle's windows are inverted, and which size.

#include <array>
#include <limits>

#include "levels.hpp"

namespace Seira::Impl {

/// How many times as fast a solve should become.
inline double window_gain(const Depth& depth, int size) {
  // In microseconds. A level of an inverted plan has more edges, and more of them go far.
  constexpr double launch = 10;
  constexpr double direct_level = 0.16;
  constexpr double small_level = 0.4;
  constexpr double large_level = 0.7;
  const double inverted = size == small_window ? small_level * (depth.small_windows + 1)
                                               : large_level * (depth.large_windows + 1);
  return (launch + direct_level * depth.nodes) / (launch + 2 * inverted);
}

/// What a solver of doubles keeps, as the pool rounds it.
inline double kept_bytes(std::int64_t rows, std::int64_t edges, const WindowCounts& added) {
  const auto arrays = [](std::int64_t count, std::initializer_list<std::size_t> sizes) {
    std::size_t bytes = 0;
    for (const std::size_t size : sizes) bytes += size_class(count * size);
    return static_cast<double>(bytes);
  };
  const double matrix = arrays(edges + rows, {4, 8}) + arrays(rows + 1, {8, 4});
  // A record serves about 32 edges.
  const double plan =
      arrays(edges + added.edges, {4, 8, 1}) + arrays(rows + added.nodes, {4, 4, 1, 8, 16});
  return matrix + plan + (added.nodes > 0 ? arrays(rows + 1, {16, 8}) : 0);
}

/// Inverses may bring a solver to three times its matrix, and beyond if it gets many times as fast.
inline bool is_worth_its_memory(std::int64_t rows, std::int64_t edges, const WindowCounts& added,
                                double gain) {
  constexpr double thrifty = 2.97;
  constexpr double great_gain = 4;
  constexpr double most_growth = 5;
  const double bytes = kept_bytes(rows, edges, added);
  return edges + added.edges <= std::numeric_limits<std::int32_t>::max() &&
         (bytes <= thrifty * static_cast<double>(12 * edges + 16 * rows) ||
          (gain >= great_gain && bytes <= most_growth * kept_bytes(rows, edges, {})));
}

/// `edges` and `depth` are those of the direct plan.
template <class Exec>
Windows choose_windows(const Passes<Exec>& on, const TriangleView& pattern, std::int64_t edges,
                       const Depth& depth) {
  constexpr double least_gain = 1.15;
  std::array sizes{small_window, large_window};
  if (window_gain(depth, large_window) > window_gain(depth, small_window))
    std::swap(sizes[0], sizes[1]);
  if (window_gain(depth, sizes[0]) < least_gain) return {};
  Buffer<StepSet> reach = find_reach(on, pattern);
  for (const int size : sizes) {
    const double gain = window_gain(depth, size);
    if (gain >= least_gain &&
        is_worth_its_memory(pattern.rows, edges, count_windows(on, pattern, reach, size), gain)) {
      return lay_out_windows(on, std::move(reach), size);
    }
  }
  return {};
}

}  // namespace Seira::Impl
