// SPDX-License-Identifier: Apache-2.0
#pragma once

// How the boxes of a recurrence are cut into blocks.
//
// Every box has rows, columns and a length; in two dimensions it has one column. A block takes a
// tile of rows and columns through the whole length. A "line" is the cells of one row and column,
// and a "place" counts from the corner at which the sweep starts.
//
// Tiles pass values through two faces, in a mailbox. Face 0 lies between rows and has a line for
// each column, and face 1 lies between columns and has a line for each row. A tile reads a slot,
// and later fills the same slot for the next tile, so a sweep needs each face only once.

#include <Seira/algorithms/sweep_box.hpp>
#include <Seira/backend/device.hpp>
#include <Seira/impl/call.hpp>

#include <array>
#include <cstdint>
#include <vector>

namespace Seira::Impl {

/// Checked boxes. Neighbours with equal extents form a run.
struct SweepList {
  struct Run {
    std::array<int, 3> extents;
    int sweeps;
  };

  std::vector<Run> runs;
  /// By sweep: bits 0, 1 and 2 say whether the rows, the columns and the length are reversed.
  std::vector<std::uint8_t> corners;

  template <int Rank>
  void add(const SweepBox<Rank>& box, const Call& call) {
    add(Rank, box.extents.automatic ? nullptr : box.extents.of, box.reversed.data(), call);
  }

 private:
  void add(int rank, const std::int64_t* extents, const bool* reversed, const Call& call);
};

/// The tiles that a kernel wants.
struct TileRule {
  int rows;
  int columns;
  /// Tiles have a multiple of this many rows. Those left over make a last tile of their own.
  int row_multiple = 1;
  /// If not 0, tiles get fewer rows where that shares the work evenly among so many threads.
  int threads = 0;
};

/// A run of sweeps, cut into tiles. Its blocks go through the tiles row by row, and for each tile
/// through the sweeps. With many sweeps, a block's upstream tiles are therefore far ahead of it.
struct SweepGroup {
  int extents[3];
  int tile_size[2];
  int tiles[2];
  /// The rows from here on are those that `TileRule::row_multiple` leaves over.
  int odd_rows;
  int first_sweep;
  int sweeps;
  std::uint32_t first_block;
  std::int64_t first_slot;
  /// Of one sweep, by face.
  std::int64_t face_slots[2];
  /// For the partial results of a reduction, of which a sweep has one for each row of tiles.
  std::int64_t first_partial;
};

struct SweepPlan {
  std::vector<SweepGroup> groups;
  std::int64_t blocks = 0;
  std::int64_t slots = 0;
  std::int64_t partials = 0;
};

SweepPlan plan_sweeps(const SweepList& list, const TileRule& rule, const Call& call);

/// One block's part of a sweep.
struct SweepTile {
  int sweep;
  /// Rows and columns, and the length.
  int size[3];
  /// The index of the tile's first cell, and 1 or -1.
  int origin[3];
  int step[3];
  bool is_odd;
  /// By face: the block that fills it, or -1 at the boundary, and whether a later block reads it.
  std::int64_t producer[2];
  bool feeds[2];
  std::int64_t first_slot[2];
  std::int64_t partial_slot;

  /// `directions` has a bit for each reversed axis, as in `SweepList`.
  template <class Directions>
  KOKKOS_FORCEINLINE_FUNCTION SweepTile(const SweepGroup& group, std::uint32_t block,
                                        const Directions& directions) {
    const auto sweeps = static_cast<std::uint32_t>(group.sweeps);
    const auto across = static_cast<std::uint32_t>(group.tiles[1]);
    const std::uint32_t tile = (block - group.first_block) / sweeps;
    const std::int64_t member = (block - group.first_block) % sweeps;
    const int place[2] = {static_cast<int>(tile / across), static_cast<int>(tile % across)};
    sweep = group.first_sweep + static_cast<int>(member);

    const int row = place[0] * group.tile_size[0];
    is_odd = row >= group.odd_rows;
    const int begin[3] = {is_odd ? group.odd_rows : row, place[1] * group.tile_size[1], 0};
    size[0] = Kokkos::min(group.tile_size[0], (is_odd ? group.extents[0] : group.odd_rows) - begin[0]);
    size[1] = Kokkos::min(group.tile_size[1], group.extents[1] - begin[1]);
    size[2] = group.extents[2];
    const unsigned corner = directions(sweep);
    SEIRA_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      step[axis] = (corner >> axis & 1) != 0 ? -1 : 1;
      origin[axis] = step[axis] > 0 ? begin[axis] : group.extents[axis] - 1 - begin[axis];
    }

    const std::int64_t slots =
        group.first_slot + member * (group.face_slots[0] + group.face_slots[1]);
    SEIRA_UNROLL
    for (int face = 0; face < 2; ++face) {
      const std::int64_t back = std::int64_t{sweeps} * (face == 0 ? across : 1);
      producer[face] = place[face] > 0 ? block - back : -1;
      feeds[face] = place[face] + 1 < group.tiles[face];
      first_slot[face] =
          slots + face * group.face_slots[0] + std::int64_t{begin[1 - face]} * size[2];
    }
    partial_slot = group.first_partial + member * group.tiles[0] + place[0];
  }

  /// The cell at three places in the tile.
  template <int Rank>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION SweepCell cell(int row, int column, int along) const {
    const int i = origin[0] + step[0] * row;
    const int last = origin[2] + step[2] * along;
    if constexpr (Rank == 2) return {sweep, i, last, 0};
    return {sweep, i, origin[1] + step[1] * column, last};
  }
};

/// A plan as a kernel reads it. That of a few equal boxes travels with the kernel, to save a copy.
struct SweepTable {
  static constexpr std::size_t most_carried = 8;

  /// Null if the plan is carried.
  const SweepGroup* groups = nullptr;
  const std::uint8_t* corners = nullptr;
  int group_count = 0;
  SweepGroup carried_group = {};
  std::uint64_t carried_corners = 0;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION SweepTile tile(std::int64_t index) const {
    const auto block = static_cast<std::uint32_t>(index);
    int low = 0;
    for (int high = group_count; high - low > 1;) {
      const int middle = low + (high - low) / 2;
      if (groups[middle].first_block <= block) {
        low = middle;
      } else {
        high = middle;
      }
    }
    SweepGroup group = carried_group;
    if (groups != nullptr) group = groups[low];
    return {group, block, [this](int sweep) {
              return groups != nullptr ? corners[sweep]
                                       : static_cast<std::uint8_t>(carried_corners >> 8 * sweep);
            }};
  }
};

}  // namespace Seira::Impl
