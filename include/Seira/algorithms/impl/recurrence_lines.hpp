// SPDX-License-Identifier: Apache-2.0
#pragma once

// A tile of a 3-D recurrence on a team of a GPU.
//
// The first threads each have a square of lines, and compute one cell of each line in a step. A
// thread is one step behind the threads of the squares before it, and finds their last values in
// scratch. Wider squares therefore let the next tile start sooner.
//
// So the cells of one step lie far apart in the body's arrays, and loading or storing them there
// would take a transaction for each. The steps therefore go in rounds. Between two rounds all
// threads regroup, so that neighbours have neighbouring cells of one line. They then store the last
// round's cells, load for the next, and move the faces from and to the mailbox.

#include <Seira/algorithms/impl/recurrence_stream.hpp>

#include <cstddef>

namespace Seira::Impl {

template <class Exec, class Rule, int Side, int Steps, int Square>
class LinesOnGpu {
  using Tile = StreamedTile<Exec, Rule>;
  using Value = typename Rule::Value;
  using Input = typename Rule::Input;
  using Partial = typename Rule::Partial;

  /// A step's values have a row and a column in front, for the upstream faces. The padding puts
  /// the steps of one line into different banks.
  static constexpr int pitch = Side + 1;
  struct Scratch {
    /// Step s of a round reads `values[s]`, and writes `values[s + 1]`.
    Value values[Steps + 1][pitch * pitch + 1];
    Input inputs[Rule::loads ? Steps : 1][Side * Side + 2];
  };
  static_assert(2 * Steps <= Side, "a thread moves at most one cell of a face");
  static_assert(sizeof(Scratch) + Tile::scratch_bytes <= 45 << 10, "every GPU has that much");

 public:
  static constexpr int threads = Side * Side;
  static constexpr std::size_t scratch_bytes = sizeof(Scratch) + alignof(Scratch);

  KOKKOS_FORCEINLINE_FUNCTION explicit LinesOnGpu(const Tile& tile)
      : m_tile(tile),
        m_scratch(*tile.block.template scratch<Scratch>(1)),
        m_thread(static_cast<unsigned>(tile.block.team_rank())) {}

  /// False if the launch has failed. `partial` gains the thread's share of the reduction.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool run(Partial& partial) const {
    constexpr int squares = Side / Square;
    const int row = m_thread / squares * Square;
    const int column = m_thread % squares * Square;
    const SweepFrame frame = m_tile.frame.from(row, column, 0);
    const bool is_whole = row + Square <= m_tile.rows && column + Square <= m_tile.columns;
    const bool has_lines = row < m_tile.rows && column < m_tile.columns;
    const auto each_line = [&](bool whole, const auto& f) {
      SEIRA_UNROLL
      for (int n = 0; n < Square * Square; ++n) {
        const int r = n / Square, c = n % Square;
        if (whole || (row + r < m_tile.rows && column + c < m_tile.columns))
          f(r, c, at(row + r, column + c));
      }
    };
    each_line(false, [&](int r, int c, int own) {
      m_scratch.values[Steps][own] = m_tile.rule.boundary(frame.cell<3>(r, c, -1));
    });

    const int steps = m_tile.length + delay(m_tile.rows - 1, m_tile.columns - 1);
    SEIRA_NO_UNROLL
    for (int first = 0;; first += Steps) {
      // A line that has not begun keeps its boundary in the last place.
      Value latest[Square][Square];
      each_line(false, [&](int r, int c, int own) {
        m_scratch.values[0][own] = latest[r][c] = m_scratch.values[Steps][own];
      });
      if (!m_tile.block.all(between_rounds(first))) return false;
      if (first >= steps) return true;
      SEIRA_NO_UNROLL
      for (int step = 0; step < Steps; ++step) {
        const int along = first + step - delay(row, column);
        const auto advance = [&](bool whole) {
          const Value* const last = m_scratch.values[step];
          each_line(whole, [&](int r, int c, int own) {
            const SweepCell cell = frame.cell<3>(r, c, along);
            latest[r][c] = m_tile.rule.next(
                cell, r > 0 ? latest[r - (r > 0)][c] : last[own - pitch],
                c > 0 ? latest[r][c - (c > 0)] : last[own - 1], latest[r][c],
                m_scratch.inputs[Rule::loads ? step : 0][(row + r) * Side + column + c]);
            m_tile.rule.reduce(cell, latest[r][c], partial);
          });
          each_line(whole,
                    [&](int r, int c, int own) { m_scratch.values[step + 1][own] = latest[r][c]; });
        };
        if (has_lines && m_tile.within_length(along)) is_whole ? advance(true) : advance(false);
        m_tile.block.team_barrier();
      }
    }
  }

 private:
  static KOKKOS_FORCEINLINE_FUNCTION int at(int row, int column) {
    return (row + 1) * pitch + column + 1;
  }

  /// The steps by which a line is behind the first.
  static KOKKOS_FORCEINLINE_FUNCTION int delay(unsigned row, unsigned column) {
    return row / Square + column / Square;
  }

  /// The thread's n-th cell of the round from `first` on, regrouped. It may lie outside the box.
  struct Place {
    int row, column, along;
  };
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Place regrouped(int first, int n) const {
    const int row = n * (Side / Steps) + m_thread / (Steps * Side);
    const int column = m_thread / Steps % Side;
    return {row, column, first + static_cast<int>(m_thread % Steps) - delay(row, column)};
  }

  /// Ends the round before `first`, and prepares the one from there on. The next tile is waiting
  /// for the faces, so they go first, and the loads are under way during the rest.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool between_rounds(int first) const {
    const Rule& rule = m_tile.rule;
    const int face = m_thread / (Side * Steps);
    const int line = m_thread / Steps % Side;
    const int step = m_thread % Steps;
    const bool on_face = face < 2 && line < (face == 0 ? m_tile.columns : m_tile.rows);

    // Only a tile that is whole along an axis has a next one there.
    const int written = first - Steps + step - delay(line, Side - 1);
    if (on_face && m_tile.within_length(written)) {
      m_tile.send(face, line, written,
                  m_scratch.values[step + 1][face == 0 ? at(Side - 1, line) : at(line, Side - 1)]);
    }
    Input inputs[Steps];
    // A cell outside the box loads the nearest one, since a branch would hold up the other loads.
    SEIRA_UNROLL
    for (int n = 0; n < Steps; ++n) {
      const Place own = regrouped(first, n);
      inputs[n] = rule.load(m_tile.cell(Kokkos::min(own.row, m_tile.rows - 1),
                                        Kokkos::min(own.column, m_tile.columns - 1),
                                        Kokkos::max(0, Kokkos::min(own.along, m_tile.length - 1))));
    }
    SEIRA_NO_UNROLL
    for (int n = 0; n < (Rule::stores ? Steps : 0); ++n) {
      const auto [row, column, along] = regrouped(first - Steps, n);
      if (row < m_tile.rows && column < m_tile.columns && m_tile.within_length(along))
        rule.store(m_tile.cell(row, column, along), m_scratch.values[step + 1][at(row, column)]);
    }
    bool ok = true;
    const int needed = first + step - delay(line, 0);
    if (on_face && m_tile.within_length(needed)) {
      Value value;
      ok = m_tile.receive(face, line, needed, value);
      m_scratch.values[step][face == 0 ? at(-1, line) : at(line, -1)] = value;
    }
    if constexpr (Rule::loads) {
      SEIRA_UNROLL
      for (int n = 0; n < Steps; ++n)
        m_scratch.inputs[step][n * (threads / Steps) + m_thread / Steps] = inputs[n];
    }
    return ok;
  }

  const Tile& m_tile;
  Scratch& m_scratch;
  const unsigned m_thread;
};

}  // namespace Seira::Impl
