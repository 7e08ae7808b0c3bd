// SPDX-License-Identifier: Apache-2.0
#include "support/csr.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <string>

#include "support/arguments.hpp"

namespace Seira::Perf {

namespace {

/// In (0, 1), and the same with every standard library.
double uniform(std::mt19937& random) { return (static_cast<double>(random()) + 0.5) * 0x1p-32; }

/// A maximum that a NaN cannot slip through.
double worst(double so_far, double value) {
  return std::isnan(value) ? std::numeric_limits<double>::infinity() : std::max(so_far, value);
}

}  // namespace

Csr grid_matrix(int points, int side) {
  if (points != 5 && points != 7 && points != 27) {
    throw InputError("a grid has 5, 7 or 27 points, not " + std::to_string(points));
  }
  const int depth = points == 5 ? 1 : side;
  if (1.0 * side * side * depth * points > std::numeric_limits<int>::max()) {
    throw InputError("a grid of side " + std::to_string(side) + " has more than 2^31 - 1 entries");
  }
  const auto inside = [](int coordinate, int extent) {
    return coordinate >= 0 && coordinate < extent;
  };
  Csr matrix;
  for (int row = 0; row < side * side * depth; ++row) {
    for (int neighbour = 0; neighbour < 27; ++neighbour) {
      const int dx = neighbour % 3 - 1;
      const int dy = neighbour / 3 % 3 - 1;
      const int dz = neighbour / 9 - 1;
      const int distance = std::abs(dx) + std::abs(dy) + std::abs(dz);
      if ((points == 27 || distance <= 1) && inside(row % side + dx, side) &&
          inside(row / side % side + dy, side) && inside(row / side / side + dz, depth)) {
        matrix.add(row + dx + side * (dy + side * dz), distance == 0 ? points - 1 : -1);
      }
    }
    matrix.end_row();
  }
  return matrix;
}

Csr triangle_of(const Csr& matrix, bool lower) {
  Csr triangle;
  for (int row = 0; row < matrix.rows(); ++row) {
    for (int k = matrix.row_map[row]; k < matrix.row_map[row + 1]; ++k) {
      const int column = matrix.entries[k];
      if (lower ? column <= row : column >= row) triangle.add(column, matrix.values[k]);
    }
    triangle.end_row();
  }
  return triangle;
}

Csr with_benchmark_values(const Csr& matrix) {
  std::mt19937 random(1);
  Csr result;
  std::vector<int> columns;
  for (int row = 0; row < matrix.rows(); ++row) {
    columns.assign(matrix.entries.begin() + matrix.row_map[row],
                   matrix.entries.begin() + matrix.row_map[row + 1]);
    const auto place = std::ranges::lower_bound(columns, row);
    if (place == columns.end() || *place != row) columns.insert(place, row);
    for (const int column : columns) {
      result.add(column, column == row ? static_cast<double>(columns.size()) : -uniform(random));
    }
    result.end_row();
  }
  return result;
}

std::vector<double> right_hand_side(int rows) {
  std::mt19937 random(2);
  std::vector<double> b(rows);
  for (double& value : b) value = 0.5 + uniform(random);
  return b;
}

void serial_solve(const Csr& matrix, bool lower, bool unit, const std::vector<double>& b,
                  std::vector<double>& x) {
  const int rows = matrix.rows();
  x.resize(rows);
  for (int step = 0; step < rows; ++step) {
    const int row = lower ? step : rows - 1 - step;
    double rest = b[row];
    double diagonal = 0;
    for (int k = matrix.row_map[row]; k < matrix.row_map[row + 1]; ++k) {
      const int column = matrix.entries[k];
      if (column == row) {
        diagonal += matrix.values[k];
      } else if ((column < row) == lower) {
        rest -= matrix.values[k] * x[column];
      }
    }
    x[row] = unit ? rest : rest / diagonal;
  }
}

double relative_error(const std::vector<double>& actual, const std::vector<double>& expected) {
  double difference = 0;
  double scale = std::numeric_limits<double>::min();
  for (std::size_t i = 0; i < expected.size(); ++i) {
    difference = worst(difference, std::abs(actual.at(i) - expected[i]));
    scale = std::max(scale, std::abs(expected[i]));
  }
  return worst(0, difference / scale);
}

double backward_error(const Csr& matrix, const std::vector<double>& b,
                      const std::vector<double>& x) {
  double error = 0;
  for (int row = 0; row < matrix.rows(); ++row) {
    long double rest = b[row];
    long double scale = std::abs(b[row]) + std::numeric_limits<double>::min();
    for (int k = matrix.row_map[row]; k < matrix.row_map[row + 1]; ++k) {
      const long double term = static_cast<long double>(matrix.values[k]) * x[matrix.entries[k]];
      rest -= term;
      scale += std::abs(term);
    }
    error = worst(error, static_cast<double>(std::abs(rest) / scale));
  }
  return error;
}

}  // namespace Seira::Perf
