// SPDX-License-Identifier: Apache-2.0
#pragma once

// A tile of a 3-D recurrence on a team of a GPU.
//
// The team's last subgroup computes. Each of its lanes has a patch of lines, and computes one cell
// of each line in a step. A lane is one step behind the lanes of the patches before it, and finds
// their last values in scratch.
//
// So the cells of one step lie far apart in the body's arrays, and loading or storing them there
// would take a transaction for each. The steps therefore go in rounds, and the team's other threads
// are movers, of which neighbours have neighbouring cells of one line. While a round runs, they
// store the cells of the round before and load for the round after. Between two rounds they trade
// those with scratch, and move the faces from and to the mailbox.

#include <Seira/algorithms/impl/recurrence_stream.hpp>

#include <cstddef>

namespace Seira::Impl {

template <class Exec, class Rule, int Side, int Steps>
class LinesOnGpu {
  using Lanes = Subgroup<Exec>;
  using Tile = StreamedTile<Exec, Rule>;
  using Value = typename Rule::Value;
  using Input = typename Rule::Input;
  using Partial = typename Rule::Partial;

  static constexpr int movers = Side * Side;
  /// The lanes form a grid with eight rows.
  static constexpr int across = Lanes::size / 8;
  static constexpr int patch_rows = Side / 8;
  static constexpr int patch_columns = Side / across;

  /// A step's values have a row and a column in front, for the upstream faces. The padding spreads
  /// the lanes' accesses over the banks.
  static constexpr int pitch = Side + 1;
  struct Scratch {
    /// Step s of a round reads `values[s]`, and writes `values[s + 1]`.
    Value values[Steps + 1][pitch * pitch + 1];
    Input inputs[Rule::loads ? Steps : 1][Side * pitch + 2];
  };
  static_assert(2 * Steps <= Side, "a mover has at most one cell of a face");
  static_assert(sizeof(Scratch) + Tile::scratch_bytes <= 45 << 10, "every GPU has that much");

 public:
  static constexpr int threads = movers + Lanes::size;
  static constexpr std::size_t scratch_bytes = sizeof(Scratch) + alignof(Scratch);

  KOKKOS_FORCEINLINE_FUNCTION explicit LinesOnGpu(const Tile& tile)
      : m_tile(tile),
        m_scratch(*tile.block.template scratch<Scratch>(1)),
        m_thread(static_cast<unsigned>(tile.block.team_rank())) {}

  /// False if the launch has failed. `partial` gains the thread's share of the reduction.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool run(Partial& partial) {
    const bool is_mover = m_thread < movers;
    Input inputs[Steps];
    if (is_mover) {
      load(0, inputs);
    } else {
      each_line(false, [&](int, int, int row, int column) {
        m_scratch.values[Steps][at(row, column)] =
            m_tile.rule.boundary(m_tile.cell(row, column, -1));
      });
    }
    const int steps = m_tile.length + delay(m_tile.rows - 1, m_tile.columns - 1);
    SEIRA_NO_UNROLL
    for (int first = 0; first < steps + Steps; first += Steps) {
      // The shuffle changes nothing. Without it the compiler would work out all addresses before
      // the loop, and run out of registers.
      m_thread = Lanes::shuffle(m_thread, Lanes::lane());
      Value computed[Steps];
      const bool ok = !is_mover || trade(first, inputs, computed);
      if (!m_tile.block.all(ok)) return false;
      if (is_mover) {
        load(first + Steps, inputs);
        store(first - Steps, computed);
      } else if (first < steps) {
        compute(first, partial);
      }
      m_tile.block.team_barrier();
    }
    return true;
  }

 private:
  static KOKKOS_FORCEINLINE_FUNCTION int at(int row, int column) {
    return (row + 1) * pitch + column + 1;
  }

  /// The steps by which a line is behind the first.
  static KOKKOS_FORCEINLINE_FUNCTION int delay(unsigned row, unsigned column) {
    return row / patch_rows + column / patch_columns;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool has_line(int row, int column) const {
    return row < m_tile.rows && column < m_tile.columns;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int first_row() const {
    return m_thread % Lanes::size / across * patch_rows;
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int first_column() const {
    return m_thread % across * patch_columns;
  }

  /// Calls `f` with each line's places in the lane's patch, and in the tile. `whole` says that all
  /// are within the box.
  template <class F>
  KOKKOS_FORCEINLINE_FUNCTION void each_line(bool whole, const F& f) const {
    SEIRA_UNROLL
    for (int n = 0; n < patch_rows * patch_columns; ++n) {
      const int r = n / patch_columns, c = n % patch_columns;
      if (whole || has_line(first_row() + r, first_column() + c))
        f(r, c, first_row() + r, first_column() + c);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void compute(int first, Partial& partial) const {
    // A line that has not begun still has its boundary in the last place.
    Value latest[patch_rows][patch_columns];
    each_line(false, [&](int r, int c, int row, int column) {
      m_scratch.values[0][at(row, column)] = latest[r][c] =
          m_scratch.values[Steps][at(row, column)];
    });
    const bool is_whole =
        has_line(first_row() + patch_rows - 1, first_column() + patch_columns - 1);
    SEIRA_NO_UNROLL
    for (int step = 0; step < Steps; ++step) {
      Lanes::barrier();
      const int along = first + step - delay(first_row(), first_column());
      const Value* const last = m_scratch.values[step];
      const auto advance = [&](bool whole) {
        each_line(whole, [&](int r, int c, int row, int column) {
          const SweepCell cell = m_tile.cell(row, column, along);
          latest[r][c] = m_tile.rule.next(
              cell, r > 0 ? latest[r - (r > 0)][c] : last[at(row - 1, column)],
              c > 0 ? latest[r][c - (c > 0)] : last[at(row, column - 1)], latest[r][c],
              m_scratch.inputs[Rule::loads ? step : 0][row * pitch + column]);
          m_tile.rule.reduce(cell, latest[r][c], partial);
        });
        each_line(whole, [&](int r, int c, int row, int column) {
          m_scratch.values[step + 1][at(row, column)] = latest[r][c];
        });
      };
      if (m_tile.within_length(along)) is_whole ? advance(true) : advance(false);
    }
  }

  /// A mover's n-th cell of the round from `first` on. It may lie outside the box.
  struct Place {
    int row, column, along;
  };
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Place moved(int first, int n) const {
    const int row = n * (Side / Steps) + m_thread / (Steps * Side);
    const int column = m_thread / Steps % Side;
    return {row, column, first + static_cast<int>(m_thread % Steps) - delay(row, column)};
  }

  /// A cell outside the box loads the nearest one, since a branch would hold up the other loads.
  KOKKOS_FORCEINLINE_FUNCTION void load(int first, Input (&inputs)[Steps]) const {
    SEIRA_UNROLL
    for (int n = 0; n < Steps; ++n) {
      const Place own = moved(first, n);
      inputs[n] = m_tile.rule.load(m_tile.cell(
          Kokkos::min(own.row, m_tile.rows - 1), Kokkos::min(own.column, m_tile.columns - 1),
          Kokkos::max(0, Kokkos::min(own.along, m_tile.length - 1))));
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(int first, const Value (&computed)[Steps]) const {
    SEIRA_UNROLL
    for (int n = 0; n < Steps; ++n) {
      const Place own = moved(first, n);
      if (has_line(own.row, own.column) && m_tile.within_length(own.along))
        m_tile.rule.store(m_tile.cell(own.row, own.column, own.along), computed[n]);
    }
  }

  /// Ends the round before `first`, and prepares the one from there on. The next tile is waiting
  /// for the faces, so they go first.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool trade(int first, const Input (&inputs)[Steps],
                                                       Value (&computed)[Steps]) const {
    const int face = m_thread / (Side * Steps);
    const int line = m_thread / Steps % Side;
    const int step = m_thread % Steps;
    const bool on_face = face < 2 && line < (face == 0 ? m_tile.columns : m_tile.rows);

    // Only a tile that is whole along an axis has a next one there.
    const int last_row = face == 0 ? Side - 1 : line;
    const int last_column = face == 0 ? line : Side - 1;
    const int written = first - Steps + step - delay(last_row, last_column);
    if (on_face && m_tile.within_length(written))
      m_tile.send(face, line, written, m_scratch.values[step + 1][at(last_row, last_column)]);

    SEIRA_UNROLL
    for (int n = 0; n < Steps; ++n) {
      const Place own = moved(first, n);
      if (Rule::loads)
        m_scratch.inputs[Rule::loads ? step : 0][own.row * pitch + own.column] = inputs[n];
      if (Rule::stores && first > 0)
        computed[n] = m_scratch.values[step + 1][at(own.row, own.column)];
    }

    const int needed = first + step - (face == 0 ? delay(0, line) : delay(line, 0));
    if (!on_face || !m_tile.within_length(needed)) return true;
    Value value;
    const bool ok = m_tile.receive(face, line, needed, value);
    m_scratch.values[step][face == 0 ? at(-1, line) : at(line, -1)] = value;
    return ok;
  }

  const Tile& m_tile;
  Scratch& m_scratch;
  unsigned m_thread;
};

}  // namespace Seira::Impl
