// SPDX-License-Identifier: Apache-2.0
#pragma once

// The structure of a sparse matrix as the solvers keep it, in the memory of an instance's kernels.
// Its rows are in the order of elimination, and each has strictly ascending columns.

#include <Seira/instance/impl/buffer.hpp>
#include <Seira/sparse/options.hpp>

#include <Kokkos_Core.hpp>
#include <cstdint>

namespace Seira::Impl {

struct PatternView {
  std::int32_t rows = 0;
  std::int64_t entries = 0;
  const std::int64_t* offsets = nullptr;
  const std::int32_t* columns = nullptr;
  /// By row: how many entries lie left of the diagonal.
  const std::int32_t* before = nullptr;
  /// By row: how many lie in ghost columns. Null if there are none.
  const std::int32_t* ghosts = nullptr;
  /// By row: the user's number for it. Null in natural order.
  const std::int32_t* names = nullptr;

  /// Where the row's diagonal entry is, or would be.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t diagonal(std::int64_t row) const {
    return offsets[row] + before[row];
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool has_diagonal(std::int64_t row) const {
    return diagonal(row) < offsets[row + 1] && columns[diagonal(row)] == row;
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t first_ghost(std::int64_t row) const {
    return offsets[row + 1] - (ghosts != nullptr ? ghosts[row] : 0);
  }
  /// The place of a row or column in the user's vectors.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int32_t name(std::int32_t index) const {
    return names != nullptr && index < rows ? names[index] : index;
  }
};

/// The entries of a row that lie strictly within one triangle, the farthest from the diagonal
/// first.
struct RowEntries {
  std::int64_t first;
  std::int32_t size;
  std::int32_t direction;

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t operator[](std::int64_t k) const {
    return first + k * direction;
  }
};

/// One triangle of a pattern.
struct TriangleView : PatternView {
  Triangle triangle = Triangle::Lower;
  Diagonal kind = Diagonal::Stored;

  /// The row that a serial solve takes at a step, and the other way round.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int32_t in_order(std::int64_t step) const {
    return static_cast<std::int32_t>(triangle == Triangle::Lower ? step : rows - 1 - step);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION RowEntries of(std::int64_t row) const {
    if (triangle == Triangle::Lower) return {offsets[row], before[row], 1};
    const std::int64_t end = first_ghost(row);
    return {end - 1, static_cast<std::int32_t>(end - diagonal(row) - (has_diagonal(row) ? 1 : 0)),
            -1};
  }
};

/// Owns the arrays of a `PatternView`.
struct Pattern {
  static constexpr std::int64_t max_rows = std::int64_t{1} << 30;

  std::int32_t rows = 0;
  std::int64_t entries = 0;
  Buffer<std::int64_t> offsets;
  Buffer<std::int32_t> columns;
  Buffer<std::int32_t> before;
  Buffer<std::int32_t> ghosts;
  Buffer<std::int32_t> names;

  [[nodiscard]] PatternView view() const {
    return {rows,          entries,       offsets.data(), columns.data(),
            before.data(), ghosts.data(), names.data()};
  }
};

}  // namespace Seira::Impl
