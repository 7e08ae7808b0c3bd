// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/sparse/triangular_solver.hpp>
#include <random>

#include "support/csr.hpp"
#include "support/test.hpp"

namespace Seira::Test {

using Perf::Csr;

template <class Exec, class Scalar = double, class Offset = int, class Index = int>
struct DeviceCsr {
  explicit DeviceCsr(const Csr& matrix)
      : row_map(to_view<Exec, Offset>("row_map", matrix.row_map)),
        entries(to_view<Exec, Index>("entries", matrix.entries)),
        values(to_view<Exec, Scalar>("values", matrix.values)) {}

  Vector<Exec, Offset> row_map;
  Vector<Exec, Index> entries;
  Vector<Exec, Scalar> values;
};

/// Diagonally dominant, with unsorted rows, duplicates and a diagonal in two parts. Columns lie
/// within `reach` of their row, and one row in `rows / 3` is nearly full.
inline Csr random_matrix(int rows, int reach, unsigned seed) {
  std::mt19937 random(seed);
  const auto below = [&](int end) { return static_cast<int>(random() % end); };
  Csr matrix;
  for (int row = 0; row < rows; ++row) {
    const bool full = below(rows) < 3;
    const int count = full ? rows : below(below(8) == 0 ? 80 : 8);
    matrix.add(row, 1.5);
    for (int k = 0; k < count; ++k) {
      const int column =
          full ? below(rows) : std::clamp(row - reach + below(2 * reach + 1), 0, rows - 1);
      if (column != row) matrix.add(column, (below(2001) - 1000) / (1100.0 * count));
    }
    matrix.add(row, 0.25 * below(4));
    matrix.end_row();
  }
  return matrix;
}

inline Csr from_rows(const std::vector<std::vector<std::pair<int, double>>>& rows) {
  Csr matrix;
  for (const auto& row : rows) {
    for (const auto& [column, value] : row) matrix.add(column, value);
    matrix.end_row();
  }
  return matrix;
}

template <class View>
double error_against(const View& view, const std::vector<double>& expected) {
  const auto values = to_vector(view);
  return Perf::relative_error({values.begin(), values.end()}, expected);
}

}  // namespace Seira::Test
