// SPDX-License-Identifier: Apache-2.0
#pragma once

// The settings of recurrences that affect their speed alone. `bytes` is the size of a value.

#include <algorithm>
#include <cstddef>

namespace Seira::Impl {

/// On a GPU in two dimensions: a lane's rows, and the steps between two barriers.
constexpr int rows_a_lane(std::size_t bytes) { return bytes <= 16 ? 4 : bytes <= 48 ? 2 : 1; }
constexpr int steps_a_round(std::size_t bytes) { return bytes <= 16 ? 16 : bytes <= 48 ? 4 : 2; }
/// A multiprocessor has four schedulers, so more strips in a team would only share them.
inline constexpr int most_strips = 4;

/// On a GPU in three dimensions: the rows and columns of a tile, and the steps of a round. Here
/// `bytes` includes a cell's input, and a round's cells fit into 40 KiB of scratch.
constexpr int gpu_tile_side(std::size_t bytes) { return bytes <= 24 ? 16 : 8; }
constexpr int gpu_tile_steps(std::size_t bytes) {
  return bytes <= 16 ? 8 : bytes <= 24 ? 4 : bytes <= 48 ? 8 : bytes <= 96 ? 4 : 2;
}

/// Where each lane has a sweep: a tile's plane takes about 128 of a GPU thread's registers.
constexpr int bundle_tile_rows(std::size_t bytes) { return bytes <= 32 ? 4 : 2; }
constexpr int bundle_tile_columns(std::size_t bytes) {
  return bytes <= 16 ? 8 : bytes <= 64 ? 4 : 2;
}
inline constexpr int bundle_tile_depth = 16;
/// The sweeps that a CPU's thread takes together. They fill whole cache lines of the body's arrays.
inline constexpr int cpu_bundle = 32;

/// In two dimensions a CPU's tile has a multiple of this many rows, which fills the widest vectors.
inline constexpr int cpu_vector_rows = 32;

/// At most so many, so that three diagonals of values stay in the level-1 cache.
constexpr int cpu_strip_rows(std::size_t bytes) {
  return cpu_vector_rows * std::clamp(static_cast<int>(192 / bytes), 1, 16);
}

/// In three dimensions a CPU's tile has this many rows and columns, and advances by this length.
inline constexpr int cpu_tile_side = 16;
inline constexpr int cpu_tile_depth = 32;

struct Trial {
  int a, b, c;
};
template <class Body>
constexpr Trial trial(Trial usual) {
  if constexpr (requires { Body::shape; })
    return Body::shape;
  else
    return usual;
}

}  // namespace Seira::Impl
