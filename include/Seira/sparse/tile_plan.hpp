// SPDX-License-Identifier: Apache-2.0
#pragma once

// The layout of a triangular solve for a GPU.
//
// Rows are sorted by level and packed into tiles, one to a block. Each thread holds up to four
// entries of one row in registers, and a row takes as many neighbouring lanes as it needs. Narrow
// levels share a tile, as its steps: between them x stays in scratch, so that only the edges
// between tiles go through a mailbox. A row too long for a subgroup is split into partial sums,
// which are solved like rows of their own.

#include <Seira/sparse/pattern.hpp>

#include <cstdint>
#include <vector>

namespace Seira::Impl {

inline constexpr int tile_entries = 4;
/// A row's lanes stay within this many, so the layout suits subgroups of 32 and of 64.
inline constexpr int tile_row_lanes = 32;
inline constexpr int max_tile_threads = 1024;

/// Where a thread finds x for its entries: a mailbox slot, which is a thread of an earlier tile,
/// or else `~thread` in its own tile. The thread one past the last stands for no entry.
struct alignas(16) TileReferences {
  std::int32_t of[tile_entries];
};

struct alignas(8) TileTask {
  std::uint32_t step : 11 = no_step;
  std::uint32_t steps : 11 = 0;       ///< of the whole tile
  std::uint32_t lanes_above : 5 = 0;  ///< of the same row
  std::uint32_t rounds : 3 = 0;       ///< shuffles that the longest row of these 32 lanes needs
  std::uint32_t exported : 1 = 0;     ///< a later tile reads this thread's x
  std::uint32_t head : 1 = 0;         ///< the first lane of a row or partial sum
  std::int32_t row = -1;              ///< set for the first lane of a row

  static constexpr std::uint32_t no_step = 2047;
};

struct TilePlan {
  int threads = 0;  ///< of a tile; a power of two
  std::int64_t tiles = 0;
  /// More resident teams than this would only add to the polling.
  std::int64_t useful_teams = 1;
  /// By thread.
  std::vector<TileTask> tasks;
  std::vector<TileReferences> references;
  /// By entry.
  std::vector<std::int64_t> sources;
};

TilePlan plan_tiles(const TriangularPattern& pattern, const Call& call);

}  // namespace Seira::Impl
