// SPDX-License-Identifier: Apache-2.0
#include "support/serial.hpp"

#include <cmath>
#include <numeric>

namespace Seira::Perf {

Csr transposed(const Csr& matrix) {
  Csr result{std::vector<int>(matrix.rows() + 1), matrix.entries, matrix.values};
  for (const int column : matrix.entries) ++result.row_map[column + 1];
  std::partial_sum(result.row_map.begin(), result.row_map.end(), result.row_map.begin());
  std::vector<int> next = result.row_map;
  for (int row = 0; row < matrix.rows(); ++row) {
    for (int k = matrix.row_map[row]; k < matrix.row_map[row + 1]; ++k) {
      const int place = next[matrix.entries[k]]++;
      result.entries[place] = row;
      result.values[place] = matrix.values[k];
    }
  }
  return result;
}

void serial_substitution(const Csr& triangle, bool lower, const std::vector<double>& b,
                         std::vector<double>& x) {
  const int rows = triangle.rows();
  x.resize(rows);
  for (int step = 0; step < rows; ++step) {
    const int row = lower ? step : rows - 1 - step;
    const int begin = triangle.row_map[row] + (lower ? 0 : 1);
    const int end = triangle.row_map[row + 1] - (lower ? 1 : 0);
    double rest = b[row];
    for (int k = begin; k < end; ++k) rest -= triangle.values[k] * x[triangle.entries[k]];
    x[row] = rest / triangle.values[lower ? end : begin - 1];
  }
}

void serial_sweep(const Csr& matrix, bool forward, double omega, const std::vector<double>& b,
                  std::vector<double>& x) {
  for (int step = 0; step < matrix.rows(); ++step) {
    const int row = forward ? step : matrix.rows() - 1 - step;
    double rest = b[row];
    double diagonal = 0;
    for (int k = matrix.row_map[row]; k < matrix.row_map[row + 1]; ++k) {
      if (matrix.entries[k] == row) {
        diagonal += matrix.values[k];
      } else {
        rest -= matrix.values[k] * x[matrix.entries[k]];
      }
    }
    x[row] = (1 - omega) * x[row] + omega * rest / diagonal;
  }
}

Csr serial_ilu0(Csr matrix) {
  std::vector<int> place(matrix.rows(), -1);
  std::vector<int> diagonal(matrix.rows());
  for (int row = 0; row < matrix.rows(); ++row) {
    for (int k = matrix.row_map[row]; k < matrix.row_map[row + 1]; ++k)
      place[matrix.entries[k]] = k;
    diagonal[row] = place[row];
    for (int k = matrix.row_map[row]; k < diagonal[row]; ++k) {
      const int earlier = matrix.entries[k];
      const double multiple = matrix.values[k] /= matrix.values[diagonal[earlier]];
      for (int j = diagonal[earlier] + 1; j < matrix.row_map[earlier + 1]; ++j) {
        const int own = place[matrix.entries[j]];
        if (own >= matrix.row_map[row]) matrix.values[own] -= multiple * matrix.values[j];
      }
    }
  }
  return matrix;
}

std::vector<double> apply_ilu0(const Csr& factors, const std::vector<double>& b) {
  std::vector<double> y;
  std::vector<double> x;
  serial_solve(factors, true, true, b, y);
  serial_solve(factors, false, false, y, x);
  return x;
}

double relative_residual(const Csr& matrix, const std::vector<double>& b,
                         const std::vector<double>& x) {
  double residual = 0;
  double scale = 0;
  for (int row = 0; row < matrix.rows(); ++row) {
    double rest = b[row];
    for (int k = matrix.row_map[row]; k < matrix.row_map[row + 1]; ++k)
      rest -= matrix.values[k] * x[matrix.entries[k]];
    residual += rest * rest;
    scale += b[row] * b[row];
  }
  return std::sqrt(residual / scale);
}

}  // namespace Seira::Perf
