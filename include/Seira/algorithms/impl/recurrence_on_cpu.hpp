// SPDX-License-Identifier: Apache-2.0
#pragma once

// A tile of a recurrence on one thread of a CPU.

#include <Seira/algorithms/impl/recurrence_rule.hpp>
#include <Seira/algorithms/impl/recurrence_stream.hpp>
#include <Seira/algorithms/impl/recurrence_tuning.hpp>
#include <Seira/algorithms/impl/words_apart.hpp>

#include <algorithm>
#include <utility>

namespace Seira::Impl {

template <class Exec, class Rule>
class TileOnCpu {
  using Value = typename Rule::Value;
  using Partial = typename Rule::Partial;

  static constexpr int rank = Rule::rank;
  static constexpr int strip_rows = cpu_strip_rows(sizeof(Value));

 public:
  static TileRule tiles(int threads) {
    return rank == 2 ? TileRule{strip_rows, 1, 1, threads} : TileRule{cpu_tile_side, cpu_tile_side};
  }

  const StreamedTile<Exec, Rule>& tile;
  const Rule& rule = tile.rule;

  /// False if the launch has failed. `total` gains the tile's part of the reduction.
  [[nodiscard]] bool run(Partial& total) const {
    if constexpr (rank == 2) {
      return by_diagonals(total);
    } else {
      return by_lines(total);
    }
  }

 private:
  /// The cells of an antidiagonal. Row r is at `first_row + r`, where a vector may begin.
  static constexpr int first_row = cpu_vector_rows;
  using Diagonal = WordsApart<Value, first_row + strip_rows, alignof(Value)>;
  using Partials = WordsApart<CellValue<Partial>, strip_rows, alignof(Partial)>;

  /// The cells of an antidiagonal do not depend on each other, so they fill the lanes of a vector.
  [[nodiscard]] bool by_diagonals(Partial& total) const {
    // A compiler loads the body's data as vectors only if it knows the directions.
    const auto advance = tile.frame.step[0] > 0
                             ? (tile.frame.step[2] > 0 ? &diagonal<1, 1> : &diagonal<1, -1>)
                             : (tile.frame.step[2] > 0 ? &diagonal<-1, 1> : &diagonal<-1, -1>);
    const int rows = tile.rows;
    const int length = tile.length;
    alignas(64) Diagonal storage[3] = {};
    Diagonal *older = storage, *last = storage + 1, *next = storage + 2;
    alignas(64) Partials partials;
    for (int row = 0; row < rows; ++row) partials.set(row, {rule.identity()});
    if constexpr (Rule::takes_three) older->set(first_row - 1, rule.boundary(tile.cell(-1, 0, -1)));

    for (int step = 0; step < length + rows - 1; ++step) {
      if (step < length) {
        Value above;
        if (!tile.receive(0, 0, step, above)) return false;
        last->set(first_row - 1, above);
      }
      if (step < rows) last->set(first_row + step, rule.boundary(tile.cell(step, 0, -1)));
      const int begin = std::max(0, step - length + 1);
      const int end = std::min(rows, step + 1);
      advance(rule, tile.cell(0, 0, step), begin, end, *older, *last, *next, partials);
      for (int row = begin; Rule::stores && row < end; ++row)
        rule.store(tile.cell(row, 0, step - row), next->get(first_row + row));
      if (end == rows) tile.send(0, 0, step - rows + 1, next->get(first_row + rows - 1));
      older = std::exchange(last, std::exchange(next, older));
    }
    for (int row = 0; row < rows; ++row) total = rule.joined(total, partials.get(row).value);
    return true;
  }

  /// `top` is where the antidiagonal crosses the tile's first row.
  template <int StepI, int StepJ>
  SEIRA_IMPL_WIDE_VECTORS static void diagonal(const Rule& __restrict its_rule, SweepCell top,
                                               int begin, int end, const Diagonal& __restrict older,
                                               const Diagonal& __restrict last,
                                               Diagonal& __restrict next,
                                               Partials& __restrict partials) {
    for (int row = begin; row < end; ++row) {
      const SweepCell own{top.sweep, top.i + StepI * row, top.j - StepJ * row, 0};
      const int at = first_row + row;
      const Value value =
          its_rule.next(own, last.get(at - 1), last.get(at), older.get(at - 1), its_rule.load(own));
      next.set(at, value);
      if constexpr (Rule::reduces) {
        CellValue<Partial> partial = partials.get(row);
        its_rule.reduce(own, value, partial.value);
        partials.set(row, partial);
      }
    }
  }

  /// In three dimensions a diagonal's cells are far apart in the body's arrays, so the thread goes
  /// along the lines. The vector lanes then take the members of a value, such as its angles.
  [[nodiscard]] bool by_lines(Partial& total) const {
    const int rows = tile.rows;
    const int columns = tile.columns;
    Value latest[cpu_tile_side][cpu_tile_side];
    for (int line = 0; line < rows * columns; ++line)
      latest[line / columns][line % columns] =
          rule.boundary(tile.cell(line / columns, line % columns, -1));

    // The newest row that has reached each column, after one line for face 1.
    Value plane[cpu_tile_side + 1][cpu_tile_depth];
    Partial partial = total;
    for (int first = 0; first < tile.length; first += cpu_tile_depth) {
      const int depth = std::min(cpu_tile_depth, tile.length - first);
      const auto receive_line = [&](int face, int line, Value* to) {
        for (int d = 0; d < depth; ++d) {
          if (!tile.receive(face, line, first + d, to[d])) return false;
        }
        return true;
      };
      for (int row = 0; row < rows; ++row) {
        if (!receive_line(1, row, plane[0])) return false;
        for (int column = 0; column < columns; ++column) {
          Value* const line = plane[column + 1];
          if (row == 0 && !receive_line(0, column, line)) return false;
          Value own = latest[row][column];
          for (int d = 0; d < depth; ++d) {
            const SweepCell cell = tile.cell(row, column, first + d);
            line[d] = own = rule.next(cell, line[d], plane[column][d], own, rule.load(cell));
            rule.reduce(cell, own, partial);
          }
          latest[row][column] = own;
          for (int d = 0; d < depth; ++d) rule.store(tile.cell(row, column, first + d), line[d]);
          for (int d = 0; row == rows - 1 && d < depth; ++d)
            tile.send(0, column, first + d, line[d]);
        }
        for (int d = 0; d < depth; ++d) tile.send(1, row, first + d, plane[columns][d]);
      }
    }
    total = partial;
    return true;
  }
};

}  // namespace Seira::Impl
