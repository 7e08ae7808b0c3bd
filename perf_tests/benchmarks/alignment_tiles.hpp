// SPDX-License-Identifier: Apache-2.0
#pragma once

// The example's alignment as a tile kernel written by hand, for the peers of `Seira::recurrence`.

#include <Seira/algorithms/wavefront.hpp>

#include "benchmarks/timing.hpp"
#include "examples/smith_waterman.hpp"

namespace Seira::Perf {

/// A subgroup sweeps a strip of a tile's rows: each lane holds `Rows` of them, one column behind
/// the lane above it. Only the borders between tiles are kept.
template <int Rows>
struct AlignmentTiles {
  using Lanes = Subgroup<Exec>;
  using Scoring = Example::Alignment;
  using Team = Kokkos::TeamPolicy<Exec>::member_type;
  /// A tile's rows are a multiple of this.
  static constexpr int strip = Lanes::size * Rows;

  /// The best score that ends in a cell, and the best that ends in a gap in the next one.
  struct alignas(8) Border {
    int score;
    int gap;
  };

  /// `down` is padded with letters that match nothing.
  Kokkos::View<int*> down, across;
  /// All that a run must clear: the top borders, the left borders, the corners and the best score.
  Kokkos::View<Border*> borders;

  explicit AlignmentTiles(const Scoring& pair)
      : down("down", (pair.down.size() + strip - 1) / strip * strip),
        across(pair.across),
        borders("borders", across.size() + down.size() + down.size() / Rows + 1) {
    Kokkos::deep_copy(Kokkos::subview(down, std::pair(std::size_t{0}, pair.down.size())),
                      pair.down);
  }

  static constexpr std::size_t scratch_bytes(int columns) {
    return columns * (2 * sizeof(Border) + 1) + 16;
  }

  KOKKOS_FUNCTION void operator()(const Team& team, const Tile<2>& tile) const {
    const int columns = tile.extent(1);
    auto* above = scratch_of<Border>(team);
    Border* below = above + columns;
    auto* const letters = reinterpret_cast<std::uint8_t*>(below + columns);
    for (int j = Lanes::lane(); j < columns; j += Lanes::size) {
      above[j] = borders(tile.begin[1] + j);
      letters[j] = static_cast<std::uint8_t>(across(tile.begin[1] + j));
    }
    int most = 0;
    for (auto row = tile.begin[0]; row < tile.end[0]; row += strip) {
      most = Kokkos::max(most,
                         sweep_strip(row + Lanes::lane() * Rows, columns, above, below, letters));
      Kokkos::kokkos_swap(above, below);
    }
    for (int j = Lanes::lane(); j < columns; j += Lanes::size)
      borders(tile.begin[1] + j) = above[j];
    most = Lanes::reduce(most, [](int left, int right) { return Kokkos::max(left, right); });
    if (Lanes::lane() == 0) Kokkos::atomic_max(&borders(borders.size() - 1).score, most);
  }

  KOKKOS_FUNCTION int sweep_strip(std::int64_t row, int columns, const Border* above, Border* below,
                                  const std::uint8_t* letters) const {
    const int lane = Lanes::lane();
    Border* const left = &borders(across.size() + row);
    int& corner = borders(across.size() + down.size() + row / Rows).score;
    Border side[Rows];
    int own[Rows];
    for (int r = 0; r < Rows; ++r) {
      side[r] = left[r];
      own[r] = down(row + r);
    }
    int diagonal = corner;
    int most = 0;
    Border passed{};
    Lanes::barrier();
    // Each step fetches what the next one needs.
    int next_letter = letters[0];
    Border next_above = above[0];
    const auto advance = [&](int step, bool steady) {
      const int j = step - lane;
      const int letter = next_letter;
      passed = Lanes::shuffle_up(passed, 1);
      passed = {lane == 0 ? next_above.score : passed.score,
                lane == 0 ? next_above.gap : passed.gap};
      const int next = steady ? j + 1 : Kokkos::clamp(j + 1, 0, columns - 1);
      next_letter = letters[next];
      next_above = above[next];
      // A lane outside the tile computes too and keeps nothing, which spares the others a branch.
      const bool inside = steady || (j >= 0 && j < columns);
      int before = diagonal;
      diagonal = inside ? passed.score : diagonal;
      for (int r = 0; r < Rows; ++r) {
        const int paired = before + (own[r] == letter ? Scoring::match : Scoring::mismatch);
        const int alone = Kokkos::max(Kokkos::max(paired, side[r].gap), 0);
        const int opened = alone - Scoring::gap_open;
        passed = {Kokkos::max(alone, passed.gap),
                  Kokkos::max(passed.gap - Scoring::gap_extend, opened)};
        before = side[r].score;
        side[r].gap = inside ? Kokkos::max(side[r].gap - Scoring::gap_extend, opened) : side[r].gap;
        side[r].score = inside ? passed.score : before;
        most = Kokkos::max(most, side[r].score);
      }
      if (inside && lane == Lanes::size - 1) below[j] = passed;
    };
    int step = 0;
    for (; step < Lanes::size - 1; ++step) advance(step, false);
    for (; step + 8 < columns; step += 8) {
      SEIRA_UNROLL
      for (int turn = 0; turn < 8; ++turn) advance(step + turn, true);
    }
    for (; step < columns + Lanes::size - 1; ++step) advance(step, false);
    Lanes::barrier();
    for (int r = 0; r < Rows; ++r) left[r] = side[r];
    corner = diagonal;
    return most;
  }
};

}  // namespace Seira::Perf
