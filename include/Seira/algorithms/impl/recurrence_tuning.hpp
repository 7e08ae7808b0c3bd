// SPDX-License-Identifier: Apache-2.0
#pragma once

// The settings of recurrences that affect their speed alone.

#include <algorithm>
#include <cstddef>

namespace Seira::Impl {

/// How a subgroup covers its tile.
struct LaneShape {
  /// Lanes side by side along the columns. The rest of the subgroup lies along the rows.
  int across;
  /// The cells that a lane computes in one step.
  int rows;
  int columns;
  int depth;
  /// The steps between two visits to the mailbox.
  int steps;
};

template <int Rank, class Body>
constexpr LaneShape lane_shape(std::size_t value_bytes) {
  if constexpr (requires { Body::shape; }) return Body::shape;
  if (Rank == 2) return {1, value_bytes <= 16 ? 4 : 2, 1, 1, 8};
  return {8, 2, 2, value_bytes <= 16 ? 2 : 1, 1};
}

/// In two dimensions a CPU's tile has a multiple of this many rows, which fills the widest vectors.
inline constexpr int cpu_vector_rows = 32;

/// At most so many, so that three diagonals of values stay in the level-1 cache.
constexpr int cpu_strip_rows(std::size_t value_bytes) {
  return cpu_vector_rows * std::clamp(static_cast<int>(192 / value_bytes), 1, 16);
}

/// In three dimensions a CPU's tile has this many rows and columns, and advances by this length.
inline constexpr int cpu_tile_side = 16;
inline constexpr int cpu_tile_depth = 32;

}  // namespace Seira::Impl
