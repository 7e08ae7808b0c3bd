// SPDX-License-Identifier: Apache-2.0
#pragma once

// A tile of a 3-D recurrence on a team of a GPU.
//
// Each thread has one line, and computes one cell of it in a step. It is one step behind the
// threads of the row and of the column before it, and finds their last values in scratch.
//
// So the cells of one step lie far apart in the body's arrays, and loading or storing them there
// would take a transaction for each. The steps therefore go in rounds. Between two rounds the
// threads regroup, so that neighbours have neighbouring cells of one line. They then store the last
// round's cells, load for the next, and move the faces from and to the mailbox.

#include <Seira/algorithms/impl/recurrence_stream.hpp>

#include <cstddef>

namespace Seira::Impl {

template <class Exec, class Rule, int Side, int Steps>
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

 public:
  static constexpr int threads = Side * Side;
  static constexpr std::size_t scratch_bytes = sizeof(Scratch) + alignof(Scratch);

  KOKKOS_FORCEINLINE_FUNCTION explicit LinesOnGpu(const Tile& tile)
      : m_tile(tile),
        m_scratch(*tile.block.template scratch<Scratch>(1)),
        m_thread(static_cast<unsigned>(tile.block.team_rank())) {}

  /// False if the launch has failed. `partial` gains the thread's share of the reduction.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool run(Partial& partial) const {
    const Rule& rule = m_tile.rule;
    const int row = m_thread / Side;
    const int column = m_thread % Side;
    const int own = at(row, column);
    const bool has_line = row < m_tile.rows && column < m_tile.columns;
    Value latest;
    if (has_line) latest = rule.boundary(m_tile.cell(row, column, -1));

    const int steps = m_tile.length + m_tile.rows + m_tile.columns - 2;
    SEIRA_NO_UNROLL
    for (int first = 0;; first += Steps) {
      m_scratch.values[0][own] = latest;
      if (!m_tile.block.all(between_rounds(first))) return false;
      if (first >= steps) return true;
      SEIRA_UNROLL
      for (int step = 0; step < Steps; ++step) {
        const int along = first + step - row - column;
        if (has_line && m_tile.within_length(along)) {
          const SweepCell cell = m_tile.cell(row, column, along);
          const Value* const last = m_scratch.values[step];
          latest = rule.next(cell, last[own - pitch], last[own - 1], latest,
                             m_scratch.inputs[Rule::loads ? step : 0][m_thread]);
          m_scratch.values[step + 1][own] = latest;
          rule.reduce(cell, latest, partial);
        }
        m_tile.block.team_barrier();
      }
    }
  }

 private:
  static KOKKOS_FORCEINLINE_FUNCTION int at(int row, int column) {
    return (row + 1) * pitch + column + 1;
  }

  /// Calls `f(n, row, column, step, cell)` for the thread's cells of the round from `first` on,
  /// regrouped.
  template <class F>
  KOKKOS_FORCEINLINE_FUNCTION void each_cell(int first, const F& f) const {
    const int step = m_thread % Steps;
    SEIRA_UNROLL
    for (int n = 0; n < Steps; ++n) {
      const unsigned line = n * (threads / Steps) + m_thread / Steps;
      const int row = line / Side;
      const int column = line % Side;
      const int along = first + step - row - column;
      if (row < m_tile.rows && column < m_tile.columns && m_tile.within_length(along))
        f(n, row, column, step, m_tile.cell(row, column, along));
    }
  }

  /// Ends the round before `first`, and prepares the one from there on. The next tile is waiting
  /// for the faces, so they go first, and the loads are under way during the rest.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool between_rounds(int first) const {
    static_assert(2 * Steps <= Side, "a thread moves at most one cell of a face");
    const Rule& rule = m_tile.rule;
    const int face = m_thread / (Side * Steps);
    const int line = m_thread / Steps % Side;
    const int step = m_thread % Steps;
    const bool on_face = face < 2 && line < (face == 0 ? m_tile.columns : m_tile.rows);

    // Only a tile that is whole along an axis has a next one there.
    const int written = first - Steps + step - line - (Side - 1);
    if (on_face && m_tile.within_length(written)) {
      m_tile.send(face, line, written,
                  m_scratch.values[step + 1][face == 0 ? at(Side - 1, line) : at(line, Side - 1)]);
    }
    Input inputs[Steps];
    if constexpr (Rule::loads) {
      each_cell(first,
                [&](int n, int, int, int, const SweepCell& cell) { inputs[n] = rule.load(cell); });
    }
    if constexpr (Rule::stores) {
      each_cell(first - Steps, [&](int, int row, int column, int its_step, const SweepCell& cell) {
        rule.store(cell, m_scratch.values[its_step + 1][at(row, column)]);
      });
    }
    bool ok = true;
    const int needed = first + step - line;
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
