// SPDX-License-Identifier: Apache-2.0
#pragma once

// How the boxes of a recurrence are cut into blocks.
//
// Every box has rows, columns and a length; in two dimensions it has one column. A "line" is the
// cells of one row and column, and a "place" counts from the corner at which the sweep starts.
//
// Tiles pass values through faces. Face 0 lies between rows and has a line for each column, and
// face 1 lies between columns and has a line for each row. Face 2 lies across the length. A tile
// reads a cell of a face, and later overwrites it for the next tile, so a sweep needs each face
// only once.

#include <Seira/algorithms/sweep_box.hpp>
#include <Seira/backend/device.hpp>
#include <Seira/impl/call.hpp>

#include <array>
#include <cstdint>
#include <optional>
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

  /// Whether 2-D boxes gain by tiles of so few rows, on a GPU with so many multiprocessors.
  [[nodiscard]] bool suits_thin_tiles(int rows, int multiprocessors) const;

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
  /// If not 0, a block takes a bundle of so many sweeps. Otherwise it takes one sweep.
  int bundle = 0;
  /// The most cells of a bundle's tile along the length.
  int depth = 0;
  /// If not 0, the teams that a GPU runs at once, each `lag` cells behind the one before. A 2-D box
  /// with more tiles than that is cut along its length too, so that no team is left without work.
  int teams = 0;
  int lag = 0;
};

/// A run of sweeps, cut into tiles. Its blocks go through the tiles, and for each tile through the
/// members, which are its sweeps or bundles. So with many members a block's upstream tiles are far
/// ahead of it.
struct SweepGroup {
  int extents[3];
  int tile_size[3];
  int tiles[3];
  /// The rows from here on are those that `TileRule::row_multiple` leaves over.
  int odd_rows;
  int first_sweep;
  int sweeps;
  int members;
  std::uint32_t first_block;
  /// Each member has the cells of its faces side by side, and partial results of a reduction.
  std::int64_t first_slot;
  std::int64_t face_slots[3];
  std::int64_t first_partial;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t slots_of(std::int64_t member) const {
    return first_slot + member * (face_slots[0] + face_slots[1] + face_slots[2]);
  }

  /// The axis with the most tiles.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int longest() const {
    return tiles[0] >= Kokkos::max(tiles[1], tiles[2]) ? 0 : tiles[1] >= tiles[2] ? 1 : 2;
  }
};

/// Numbers the tiles of a plane by diagonals, which is the order in which they can start. Row by
/// row, the teams would be taken by tiles that must wait long, while others could begin.
struct DiagonalOrder {
  std::uint32_t down, across;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t number(std::uint32_t row,
                                                                std::uint32_t column) const {
    return tiles_before(row + column) + row - first_row(row + column);
  }

  /// The inverse of `number`.
  KOKKOS_FORCEINLINE_FUNCTION void find(std::uint32_t tile, int (&place)[2]) const {
    std::uint32_t diagonal = 0;
    SEIRA_NO_UNROLL
    for (std::uint32_t end = down + across - 1; end - diagonal > 1;) {
      const std::uint32_t middle = (diagonal + end) / 2;
      (tiles_before(middle) <= tile ? diagonal : end) = middle;
    }
    place[0] = static_cast<int>(tile - tiles_before(diagonal) + first_row(diagonal));
    place[1] = static_cast<int>(diagonal) - place[0];
  }

 private:
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint32_t first_row(std::uint32_t diagonal) const {
    return diagonal < across ? 0 : diagonal - across + 1;
  }

  /// They form a triangle, less its two corners that lie beyond the plane.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t tiles_before(std::int64_t diagonal) const {
    const auto triangle = [](std::int64_t side) { return side > 0 ? side * (side + 1) / 2 : 0; };
    return triangle(diagonal) - triangle(diagonal - down) - triangle(diagonal - across);
  }
};

struct SweepPlan {
  std::vector<SweepGroup> groups;
  std::int64_t blocks = 0;
  std::int64_t slots = 0;
  std::int64_t partials = 0;
};

SweepPlan plan_sweeps(const SweepList& list, const TileRule& rule, const Call& call);

/// Turns places within a tile into the indices that the body sees.
struct SweepFrame {
  int sweep;
  /// The index of the tile's first cell, and 1 or -1.
  int origin[3];
  int step[3];

  /// The frame whose first cell is at these places of this one.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION SweepFrame from(int row, int column, int along) const {
    return {sweep,
            {origin[0] + step[0] * row, origin[1] + step[1] * column, origin[2] + step[2] * along},
            {step[0], step[1], step[2]}};
  }

  template <int Rank>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION SweepCell cell(int row, int column, int along) const {
    return {sweep, origin[0] + step[0] * row,
            Rank == 2 ? origin[2] + step[2] * along : origin[1] + step[1] * column,
            Rank == 2 ? 0 : origin[2] + step[2] * along};
  }
};

/// A plan as a kernel reads it. To save a copy, it travels with the kernel where it can.
struct SweepTable {
  /// The table of equal boxes whose corners form up to eight runs of one length, as those of a
  /// transport code's octants do. There is none for other boxes.
  static std::optional<SweepTable> carrying(const SweepList& list, const SweepPlan& plan);

  /// Null if the plan is carried.
  const SweepGroup* groups = nullptr;
  const std::uint8_t* corners = nullptr;
  int group_count = 0;
  SweepGroup carried_group = {};
  /// A byte for each run.
  std::uint64_t carried_corners = 0;
  unsigned sweeps_a_run = 1;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION SweepGroup group_of(std::uint32_t block) const {
    if (groups == nullptr) return carried_group;
    int low = 0;
    for (int high = group_count; high - low > 1;) {
      const int middle = low + (high - low) / 2;
      if (groups[middle].first_block <= block) {
        low = middle;
      } else {
        high = middle;
      }
    }
    return groups[low];
  }

  /// The frame of a sweep's tile whose first cell is at these places.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION SweepFrame frame(const SweepGroup& group, int sweep,
                                                             const int (&begin)[3]) const {
    const unsigned corner =
        groups != nullptr ? corners[sweep] : carried_corners >> 8 * (sweep / sweeps_a_run) & 7;
    SweepFrame made{sweep, {}, {}};
    SEIRA_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      made.step[axis] = (corner >> axis & 1) != 0 ? -1 : 1;
      made.origin[axis] = made.step[axis] > 0 ? begin[axis] : group.extents[axis] - 1 - begin[axis];
    }
    return made;
  }
};

}  // namespace Seira::Impl
