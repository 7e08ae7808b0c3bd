// SPDX-License-Identifier: Apache-2.0
#pragma once

// Any number of Gauss-Seidel sweeps as one ordered kernel.
//
// A forward sweep is two stages: r = b - U x + (1 / omega - 1) D x with the old x, and then the
// substitution (D / omega + L) x = r. Each waits for all blocks before it, so no row sees an x
// that the serial order would not, whether or not the pattern is symmetric.

#include <Seira/sparse/impl/substitution.hpp>

namespace Seira::Impl {

template <class Exec, class Scalar>
struct SweepKernel {
  struct Half {
    typename Substitution<Exec, Scalar>::Method::Kernel substitution;
    /// The triangle that takes the old x.
    PatternView other;
    std::int32_t pieces;  ///< with those of r; 0 for an unused half
  };

  Half halves[2];
  const Scalar* values;
  const Scalar* diagonal;
  Operands<Scalar> operands;
  Columns<Scalar> rest;
  RealOf<Scalar> omega;
  bool from_zero;
  std::int32_t rest_pieces;
  std::int32_t rows_per_piece;
  int lanes_per_row;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const OrderedMember<Exec>& block) const {
    const auto columns = static_cast<std::int32_t>(operands.count);
    const std::int32_t column = static_cast<std::int32_t>(block.index()) % columns;
    const std::int32_t turn = static_cast<std::int32_t>(block.index()) / columns;
    std::int32_t piece = turn % (halves[0].pieces + halves[1].pieces);
    const bool second = piece >= halves[0].pieces;
    const Half& half = second ? halves[1] : halves[0];
    if (second) piece -= halves[0].pieces;
    const bool solves = piece >= rest_pieces;
    if (solves) piece -= rest_pieces;

    const std::int32_t stage = (turn - piece) * columns;
    if (!block.wait_all_before(stage)) return;
    if (solves) {
      half.substitution.solve(block, {piece,
                                      stage + column,
                                      column,
                                      columns,
                                      {rest[column].data},
                                      operands.x[column],
                                      omega,
                                      false});
    } else {
      make_rest(block, half.other, piece, column, from_zero && stage == 0);
    }
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION void make_rest(const OrderedMember<Exec>& block,
                                             const PatternView& other, std::int32_t piece,
                                             std::int32_t column, bool zero) const {
    const Vector<Scalar> x = operands.x[column];
    const int lane = block.team_rank() % lanes_per_row;
    const std::int32_t end = Kokkos::min(other.rows, (piece + 1) * rows_per_piece);
    for (std::int32_t first = piece * rows_per_piece; first < end;
         first += block.team_size() / lanes_per_row) {
      const std::int32_t row = first + block.team_rank() / lanes_per_row;
      Scalar sum = 0;
      if (row < end && !zero) {
        for (auto k = other.offsets[row] + lane; k < other.offsets[row + 1]; k += lanes_per_row) {
          sum += values[other.sources[k]] * x[other.columns[k]];
        }
      }
      sum = Subgroup<Exec>::reduce_to_first(sum, Plus(), lanes_per_row, lanes_per_row);
      if (row >= end || lane != 0) continue;
      if (omega != 1 && !zero) sum -= (1 - omega) / omega * diagonal[row] * x[row];
      rest[column][row] = operands.b[column][row] - sum;
    }
  }
};

}  // namespace Seira::Impl
