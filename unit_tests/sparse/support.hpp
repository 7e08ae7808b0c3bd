// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/sparse/triangular_solver.hpp>
#include <cmath>
#include <map>
#include <random>

#include "support/csr.hpp"
#include "support/serial.hpp"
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

/// Sorted rows, with duplicates summed.
inline Csr canonical(const Csr& matrix) {
  Csr result;
  for (int row = 0; row < matrix.rows(); ++row) {
    std::map<int, double> sums;
    for (int k = matrix.row_map[row]; k < matrix.row_map[row + 1]; ++k)
      sums[matrix.entries[k]] += matrix.values[k];
    for (const auto& [column, value] : sums) result.add(column, value);
    result.end_row();
  }
  return result;
}

/// Ones on the diagonal, and `value` within `reach` of it.
inline Csr band_matrix(int rows, int reach, double value) {
  Csr matrix;
  for (int row = 0; row < rows; ++row) {
    for (int column = std::max(row - reach, 0); column <= std::min(row + reach, rows - 1); ++column)
      matrix.add(column, column == row ? 1 : value);
    matrix.end_row();
  }
  return matrix;
}

/// Lower triangular, and nearly a fourth difference, so that its inverse grows as a cube.
inline Csr ill_conditioned_triangle(int rows) {
  const double stencil[] = {1, -4, 6, -4, 1};
  Csr matrix;
  for (int row = 0; row < rows; ++row) {
    for (int back = std::min(row, 4); back >= 0; --back)
      matrix.add(row - back, stencil[back] * std::pow(0.999, back));
    matrix.end_row();
  }
  return matrix;
}

inline std::vector<double> product(const Csr& matrix, const std::vector<double>& x) {
  std::vector<double> y(matrix.rows());
  for (int row = 0; row < matrix.rows(); ++row) {
    for (int k = matrix.row_map[row]; k < matrix.row_map[row + 1]; ++k)
      y[row] += matrix.values[k] * x[matrix.entries[k]];
  }
  return y;
}

inline void serial_sweeps(const Csr& matrix, const SweepOptions& options,
                          const std::vector<double>& b, std::vector<double>& x) {
  for (int sweep = 0; sweep < options.sweeps; ++sweep) {
    if (options.direction != Sweep::Backward) Perf::serial_sweep(matrix, true, options.omega, b, x);
    if (options.direction != Sweep::Forward) Perf::serial_sweep(matrix, false, options.omega, b, x);
  }
}

template <class View>
double error_against(const View& view, const std::vector<double>& expected) {
  const auto values = to_vector(view);
  return Perf::relative_error({values.begin(), values.end()}, expected);
}

}  // namespace Seira::Test
