// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/ordered/subgroup.hpp>
#include <concepts>
#include <cstdint>

namespace Seira {

/// A box of cells in a sweep, and the directions in which they depend on each other.
template <int Rank>
struct Tile {
  /// The cells are `begin[axis] <= i < end[axis]`.
  Kokkos::Array<std::int64_t, Rank> begin;
  Kokkos::Array<std::int64_t, Rank> end;
  /// 1 or -1: cell `i` follows cell `i - step[axis]`.
  Kokkos::Array<int, Rank> step;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int extent(int axis) const {
    return static_cast<int>(end[axis] - begin[axis]);
  }

  /// Calls `cell(i, j)` or `cell(i, j, k)` for each cell, after its upstream neighbours. Every
  /// thread of the team must call it. A team of several goes diagonal by diagonal.
  SEIRA_IMPL_HOST_CALLS_ALLOWED
  template <class Team, class Cell>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_cell(const Team& team, const Cell& cell) const {
    const int across = Rank == 3 ? extent(1) : 1;
    const int lines = extent(0) * across;
    const int length = extent(Rank - 1);
    if (team.team_size() == 1) {
      for (int line = 0; line < lines; ++line) {
        for (int along = 0; along < length; ++along)
          visit(cell, line / across, line % across, along);
      }
      return;
    }
    const int diagonals = extent(0) + across + length - 2;
    // Lines go in batches of the team's size, each after all before it.
    for (int line = team.team_rank(); line - team.team_rank() < lines; line += team.team_size()) {
      const int row = line / across;
      const int column = line % across;
      const int last_row = (line - team.team_rank() + team.team_size() - 1) / across;
      const int stop = Kokkos::min(diagonals, last_row + across + length - 1);
      for (int diagonal = (line - team.team_rank()) / across; diagonal < stop; ++diagonal) {
        const int along = diagonal - row - column;
        if (line < lines && along >= 0 && along < length) visit(cell, row, column, along);
        team.team_barrier();
      }
    }
  }

 private:
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t at(int axis, int place) const {
    return step[axis] > 0 ? begin[axis] + place : end[axis] - 1 - place;
  }

  SEIRA_IMPL_HOST_CALLS_ALLOWED
  template <class Cell>
  KOKKOS_FORCEINLINE_FUNCTION void visit(const Cell& cell, int row, [[maybe_unused]] int column,
                                         int along) const {
    if constexpr (Rank == 2) {
      cell(at(0, row), at(1, along));
    } else {
      cell(at(0, row), at(1, column), at(2, along));
    }
  }
};

}  // namespace Seira
