// SPDX-License-Identifier: Apache-2.0
#pragma once

// One tile of a recurrence on one subgroup of a GPU. recurrence_plan.hpp explains the words.
//
// The lanes form a grid over the tile, and each has a few lines in registers. In a step a lane
// advances its lines by a few cells. It is one step behind the lane above it and the lane beside
// it, so it gets what those computed in the last step by a shuffle.
//
// The lanes at the tile's edges have no such neighbour. They read from and write to scratch, and
// every few steps all lanes together move those values from and to the mailbox. So the next tile
// starts a few steps after this one, rather than at its end.

#include <Seira/algorithms/impl/recurrence_plan.hpp>
#include <Seira/algorithms/impl/recurrence_tuning.hpp>
#include <Seira/ordered/mailbox.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace Seira::Impl {

template <class Exec, class Rule, int Across, int Rows, int Columns, int Depth, int Steps>
class SubgroupSweep {
  using Lanes = Subgroup<Exec>;
  using Value = typename Rule::Value;
  using Partial = typename Rule::Partial;

  static constexpr int rank = Rule::rank;
  static constexpr int down = Lanes::size / Across;

  /// In scratch, each line of the two faces has this many cells. Face 0 comes first.
  static constexpr int span = Steps * Depth;
  static constexpr int top_lines = Across * Columns;
  static constexpr int face_cells = (top_lines + (rank == 3 ? down * Rows : 0)) * span;
  static constexpr int errand_count = (face_cells + Lanes::size - 1) / Lanes::size;

  /// Aligned for the widest loads.
  struct alignas(std::max(alignof(Value), std::min<std::size_t>(std::bit_ceil(sizeof(Value)), 16)))
      InScratch {
    Value value;
  };

 public:
  static constexpr std::size_t scratch_bytes = 2 * face_cells * sizeof(InScratch) + alignof(InScratch);
  static constexpr TileRule tiles = {down * Rows, top_lines, rank == 2 ? Rows : 1};

  KOKKOS_FORCEINLINE_FUNCTION SubgroupSweep(const OrderedMember<Exec>& block, const Rule& rule,
                                            const Mailbox<Value>& box, const SweepTile& tile)
      : m_block(block),
        m_rule(rule),
        m_box(box),
        m_tile(tile),
        m_in(block.template scratch<InScratch>(2 * face_cells)),
        m_last_lane{(tile.size[0] - 1) / Rows, (tile.size[1] - 1) / Columns},
        // In two dimensions a lane without rows repeats the last lane that has some. That spares
        // the others a branch in each step, across which no load could be started early.
        m_row(rank == 2 ? Kokkos::min(Lanes::lane(), m_last_lane[0]) : Lanes::lane() / Across),
        m_column(Lanes::lane() % Across),
        m_partial(rule.identity()) {}

  /// False if the launch has failed. Every lane gets the tile's part of the reduction.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool run(Partial& total) {
    start_lines();
    plan_errands();
    ask(0);
    const int lag = m_last_lane[0] + m_last_lane[1];
    const int steps = (m_tile.size[2] + Depth - 1) / Depth + lag;
    SEIRA_NO_UNROLL
    for (int first = 0; first < steps; first += Steps) {
      if (!receive(first)) return false;
      ask(first + Steps);
      Lanes::barrier();
      if (rank == 2 && first >= lag && (first + Steps) * Depth <= m_tile.size[2]) {
        steady_steps(first);
      } else {
        SEIRA_NO_UNROLL
        for (int turn = 0; turn < Steps; ++turn) step(first, turn);
      }
      Lanes::barrier();
      send(first);
    }
    if constexpr (Rule::reduces) {
      total = Lanes::reduce(
          repeats() ? m_rule.identity() : m_partial,
          [this](const Partial& left, const Partial& right) { return m_rule.joined(left, right); });
    }
    return true;
  }

 private:
  /// A cell of the faces in scratch, which this lane moves from and to the mailbox.
  struct Errand {
    /// Of the line's first cell, or -1 if there is no such line.
    std::int64_t slot;
    /// Its place along the line in the first steps, as it comes in.
    int along;
    int line;
    bool on_side;
    Packet<Value> early;
  };

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool repeats() const {
    return rank == 2 && Lanes::lane() != m_row;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION SweepCell cell(int row, int column, int along) const {
    return m_tile.template cell<rank>(m_row * Rows + row, m_column * Columns + column, along);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool has_line(int row, int column) const {
    return rank == 2 ||
           (m_row * Rows + row < m_tile.size[0] && m_column * Columns + column < m_tile.size[1]);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool within_length(int along) const {
    return static_cast<unsigned>(along) < static_cast<unsigned>(m_tile.size[2]);
  }

  KOKKOS_FORCEINLINE_FUNCTION void start_lines() {
    SEIRA_UNROLL
    for (int line = 0; line < Rows * Columns; ++line) {
      if (has_line(line / Columns, line % Columns))
        m_latest[line / Columns][line % Columns] = m_rule.boundary(cell(line / Columns, line % Columns, -1));
    }
    if constexpr (rank == 2 && Rule::takes_three) m_diagonal = m_rule.boundary(cell(-1, 0, -1));
  }

  KOKKOS_FORCEINLINE_FUNCTION void plan_errands() {
    SEIRA_UNROLL
    for (int n = 0; n < errand_count; ++n) {
      Errand& errand = m_errands[n];
      const int index = n * Lanes::size + Lanes::lane();
      errand.on_side = rank == 3 && index >= top_lines * span;
      errand.line = index / span - (errand.on_side ? top_lines : 0);
      errand.along = index % span - (errand.on_side ? errand.line / Rows : errand.line / Columns) * Depth;
      const bool exists =
          index < face_cells && errand.line < (errand.on_side ? m_tile.size[0] : m_tile.size[1]);
      errand.slot = exists ? (errand.on_side ? m_tile.first_slot[1] : m_tile.first_slot[0]) +
                                 std::int64_t{errand.line} * m_tile.size[2]
                           : -1;
    }
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t producer(const Errand& errand) const {
    return errand.on_side ? m_tile.producer[1] : m_tile.producer[0];
  }

  /// Starts to read what the steps from `first` on need, so that the trip hides behind other steps.
  KOKKOS_FORCEINLINE_FUNCTION void ask(int first) {
    SEIRA_UNROLL
    for (int n = 0; n < errand_count; ++n) {
      Errand& errand = m_errands[n];
      const int along = first * Depth + errand.along;
      if (errand.slot >= 0 && within_length(along) && producer(errand) >= 0)
        errand.early = m_box.peek(m_block, errand.slot + along);
    }
  }

  /// Puts those values into scratch, and waits for any that `ask` was too early for.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool receive(int first) {
    bool ok = true;
    SEIRA_UNROLL
    for (int n = 0; n < errand_count; ++n) {
      const Errand& errand = m_errands[n];
      const int along = first * Depth + errand.along;
      if (errand.slot < 0 || !within_length(along)) continue;
      Value value;
      if (producer(errand) < 0) {
        value = m_rule.boundary(m_tile.template cell<rank>(errand.on_side ? errand.line : -1,
                                                           errand.on_side ? -1 : errand.line, along));
      } else if (!m_box.open(m_block, errand.early, producer(errand), value)) [[unlikely]] {
        ok = ok && m_box.get(m_block, errand.slot + along, producer(errand), value);
      }
      m_in[n * Lanes::size + Lanes::lane()].value = value;
    }
    return Lanes::ballot(!ok) == 0;
  }

  KOKKOS_FORCEINLINE_FUNCTION void send(int first) const {
    SEIRA_UNROLL
    for (int n = 0; n < errand_count; ++n) {
      const Errand& errand = m_errands[n];
      const int behind = errand.on_side ? m_last_lane[1] : m_last_lane[0];
      const int along = (first - behind) * Depth + errand.along;
      if (errand.slot >= 0 && within_length(along) &&
          (errand.on_side ? m_tile.feeds[1] : m_tile.feeds[0])) {
        const Value value = m_in[face_cells + n * Lanes::size + Lanes::lane()].value;
        m_box.put(m_block, errand.slot + along, value);
      }
    }
  }

  /// Every lane hands its last row and column on, and gets those of its upstream lanes.
  KOKKOS_FORCEINLINE_FUNCTION void shift() {
    const int above = ((m_row - 1) * Across + m_column) & (Lanes::size - 1);
    SEIRA_UNROLL
    for (int n = 0; n < Columns * Depth; ++n)
      m_above[n / Depth][n % Depth] = Lanes::shuffle(m_above[n / Depth][n % Depth], above);
    if constexpr (rank == 3) {
      SEIRA_UNROLL
      for (int n = 0; n < Rows * Depth; ++n)
        m_beside[n / Depth][n % Depth] = Lanes::shuffle_up(m_beside[n / Depth][n % Depth], 1);
    }
  }

  /// Copies one step's cells of some lines from or to a face in scratch.
  template <bool Out, int Lines>
  static KOKKOS_FORCEINLINE_FUNCTION void copy(Value (&own)[Lines][Depth], InScratch* face) {
    SEIRA_UNROLL
    for (int n = 0; n < Lines * Depth; ++n) {
      Value& there = face[(Out ? face_cells : 0) + n / Depth * span + n % Depth].value;
      (Out ? there : own[n / Depth][n % Depth]) = Out ? own[n / Depth][n % Depth] : there;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void step(int first, int turn) {
    InScratch* const top = m_in + m_column * Columns * span + turn * Depth;
    InScratch* const side = m_in + (top_lines + m_row * Rows) * span + turn * Depth;
    shift();
    if (m_row == 0) copy<false>(m_above, top);
    if (rank == 3 && m_column == 0) copy<false>(m_beside, side);

    const int along = (first + turn - m_row - m_column) * Depth;
    if (along >= 0 && along + Depth <= m_tile.size[2] && has_line(Rows - 1, Columns - 1)) {
      compute<true>(along);
    } else if constexpr (rank == 3 || Depth > 1) {
      if (within_length(along) && has_line(0, 0)) compute<false>(along);
    }

    if (Lanes::lane() / Across == down - 1) copy<true>(m_above, top);
    if (rank == 3 && m_column == Across - 1) copy<true>(m_beside, side);
  }

  /// The same steps in two dimensions, while every lane is within the box. They have no branch, so
  /// the compiler can start all their loads at once, and fill one step's delays with the next.
  KOKKOS_FORCEINLINE_FUNCTION void steady_steps(int first) {
    Value face[span];
    SEIRA_UNROLL
    for (int n = 0; n < span; ++n) face[n] = m_in[n].value;
    // After this barrier nvcc knows that all lanes are here, and does not test it at each shuffle.
    // Nor can it move the loads above into branches for the first lane.
    m_block.team_barrier();
    SEIRA_UNROLL
    for (int turn = 0; turn < Steps; ++turn) {
      shift();
      SEIRA_UNROLL
      for (int d = 0; d < Depth; ++d) {
        if (m_row == 0) m_above[0][d] = face[turn * Depth + d];
      }
      compute<true>((first + turn - m_row) * Depth);
      SEIRA_UNROLL
      for (int d = 0; d < Depth; ++d) face[turn * Depth + d] = m_above[0][d];
    }
    if (Lanes::lane() != down - 1) return;
    SEIRA_UNROLL
    for (int n = 0; n < span; ++n) m_in[face_cells + n].value = face[n];
  }

  /// A lane's cells of one step. `Whole` says that all of them are within the box. They are stored
  /// last, since a store would keep the compiler from starting the loads of later cells.
  template <bool Whole>
  KOKKOS_FORCEINLINE_FUNCTION void compute(int along) {
    const auto exists = [&](int r, int c, int d) {
      return Whole || (has_line(r, c) && along + d < m_tile.size[2]);
    };
    Value made[Rows * Columns * Depth];
    SEIRA_UNROLL
    for (int n = 0; n < Rows * Columns * Depth; ++n) {
      const int d = n / (Rows * Columns), r = n / Columns % Rows, c = n % Columns;
      if (!exists(r, c, d)) continue;
      Value& own = m_latest[r][c];
      if constexpr (rank == 2) {
        // The cell before this one is the diagonal neighbour of the next row's cell.
        const Value diagonal = r == 0 ? m_diagonal : m_beside[0][0];
        if (r == 0) m_diagonal = m_above[0][d];
        m_beside[0][0] = own;
        own = m_rule.next(cell(r, c, along + d), m_above[0][d], own, diagonal);
      } else {
        own = m_rule.next(cell(r, c, along + d), m_above[c][d], m_beside[r][d], own);
        m_beside[r][d] = own;
      }
      made[n] = m_above[c][d] = own;
      m_rule.reduce(cell(r, c, along + d), own, m_partial);
    }
    SEIRA_UNROLL
    for (int n = 0; n < Rows * Columns * Depth; ++n) {
      const int d = n / (Rows * Columns), r = n / Columns % Rows, c = n % Columns;
      if (exists(r, c, d) && !repeats()) m_rule.store(cell(r, c, along + d), made[n]);
    }
  }

  const OrderedMember<Exec>& m_block;
  const Rule& m_rule;
  const Mailbox<Value>& m_box;
  const SweepTile& m_tile;
  /// The faces' cells that come in, and after them those that go out.
  InScratch* const m_in;
  /// In the grid of lanes, the last row and the last column that have cells.
  const int m_last_lane[2];
  const int m_row;
  const int m_column;

  Errand m_errands[errand_count];
  /// The last cell of each of the lane's lines.
  Value m_latest[Rows][Columns];
  /// Before `compute` they are the upstream neighbours of the lane's first row and column. After it
  /// they are its last row and column, which the next lanes take.
  Value m_above[Columns][Depth];
  Value m_beside[Rows][Depth];
  Value m_diagonal;
  Partial m_partial;
};

}  // namespace Seira::Impl
