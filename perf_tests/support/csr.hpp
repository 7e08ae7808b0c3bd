// SPDX-License-Identifier: Apache-2.0
#pragma once

// Sparse matrices on the host, and the serial answers that parallel ones are checked against.

#include <cstdint>
#include <vector>

namespace Seira::Perf {

struct Csr {
  std::vector<int> row_map{0};
  std::vector<int> entries;
  std::vector<double> values;

  [[nodiscard]] int rows() const { return static_cast<int>(row_map.size()) - 1; }
  void add(int column, double value) {
    entries.push_back(column);
    values.push_back(value);
  }
  void end_row() { row_map.push_back(static_cast<int>(entries.size())); }

  friend bool operator==(const Csr&, const Csr&) = default;
};

/// The Laplacian of a square (5 points) or a cube (7 or 27) with `side` nodes along each edge, in
/// natural order.
Csr grid_matrix(int points, int side);

/// One triangle with its diagonal.
Csr triangle_of(const Csr& matrix, bool lower);

/// The same sorted pattern with a full diagonal, and values that keep every solve finite:
/// off-diagonal ones uniform in (-1, 0), and the row's entry count on the diagonal.
Csr with_benchmark_values(const Csr& matrix);

/// Seeded values, uniform in (0.5, 1.5).
std::vector<double> right_hand_side(int rows);

/// Entries of the other triangle are ignored, and duplicates are summed.
void serial_solve(const Csr& matrix, bool lower, bool unit, const std::vector<double>& b,
                  std::vector<double>& x);

/// The largest difference, over the largest expected magnitude; infinite if either holds a NaN.
double relative_error(const std::vector<double>& actual, const std::vector<double>& expected);

/// The largest |b - A x| of a row, over that row's |A| |x| + |b|. A correct triangular solve keeps
/// it near the rounding error however ill-conditioned the matrix is.
double backward_error(const Csr& matrix, const std::vector<double>& b,
                      const std::vector<double>& x);

}  // namespace Seira::Perf
