// SPDX-License-Identifier: Apache-2.0
#include "support/patterns.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "support/arguments.hpp"
#include "support/serial.hpp"

namespace Seira::Perf {

Csr with_fill(const Csr& matrix, int level) {
  Csr result;
  std::vector<int> levels;
  std::vector<int> diagonals;
  // By column, for the current row.
  std::vector<int> own(matrix.rows(), -1);
  for (int row = 0; row < matrix.rows(); ++row) {
    std::set<int> columns(matrix.entries.begin() + matrix.row_map[row],
                          matrix.entries.begin() + matrix.row_map[row + 1]);
    columns.insert(row);
    for (const int column : columns) own[column] = 0;
    for (auto earlier = columns.begin(); *earlier < row; ++earlier) {
      for (int k = diagonals[*earlier] + 1;
           k < result.row_map[*earlier + 1] && own[*earlier] < level; ++k) {
        const int reached = own[*earlier] + levels[k] + 1;
        int& known = own[result.entries[k]];
        if (reached > level || (known >= 0 && known <= reached)) continue;
        known = reached;
        columns.insert(result.entries[k]);
      }
    }
    int given = matrix.row_map[row];
    for (const int column : columns) {
      if (column == row) diagonals.push_back(static_cast<int>(levels.size()));
      const bool is_given = given < matrix.row_map[row + 1] && matrix.entries[given] == column;
      result.add(column, is_given ? matrix.values[given++] : 0);
      levels.push_back(std::exchange(own[column], -1));
    }
    result.end_row();
  }
  return result;
}

std::vector<int> colour_order(const Csr& matrix) {
  const Csr flipped = transposed(matrix);
  std::vector<int> colours(matrix.rows());
  std::vector<int> last_taken_for(matrix.rows() + 1, -1);
  for (int row = 0; row < matrix.rows(); ++row) {
    for (const Csr* const each : {&matrix, &flipped}) {
      for (int k = each->row_map[row]; k < each->row_map[row + 1] && each->entries[k] < row; ++k)
        last_taken_for[colours[each->entries[k]]] = row;
    }
    while (last_taken_for[colours[row]] == row) ++colours[row];
  }
  std::vector<int> order(matrix.rows());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int row) { return colours[row]; });
  return order;
}

Csr permuted(const Csr& matrix, const std::vector<int>& order) {
  const auto take_rows = [&](const Csr& from) {
    Csr taken;
    for (const int row : order) {
      for (int k = from.row_map[row]; k < from.row_map[row + 1]; ++k)
        taken.add(from.entries[k], from.values[k]);
      taken.end_row();
    }
    return transposed(taken);
  };
  return take_rows(take_rows(matrix));
}

std::vector<double> permuted(const std::vector<double>& vector, const std::vector<int>& order) {
  std::vector<double> result = vector;
  for (std::size_t i = 0; i < order.size(); ++i) result[i] = vector[order[i]];
  return result;
}

std::vector<double> restored(const std::vector<double>& vector, const std::vector<int>& order) {
  std::vector<double> result = vector;
  for (std::size_t i = 0; i < order.size(); ++i) result[order[i]] = vector[i];
  return result;
}

Csr in_blocks(const Csr& matrix, int side) {
  Csr blocks;
  for (int first = 0; first < matrix.rows(); first += side) {
    std::map<int, std::vector<double>> found;
    for (int row = first; row < first + side; ++row) {
      for (int k = matrix.row_map[row]; k < matrix.row_map[row + 1]; ++k) {
        auto& block = found.try_emplace(matrix.entries[k] / side, side * side).first->second;
        block[(row - first) * side + matrix.entries[k] % side] = matrix.values[k];
      }
    }
    for (const auto& [column, values] : found) {
      blocks.entries.push_back(column);
      blocks.values.insert(blocks.values.end(), values.begin(), values.end());
    }
    if (!std::in_range<int>(blocks.values.size()))
      throw InputError("in blocks, the matrix has more than 2^31 - 1 values");
    blocks.end_row();
  }
  return blocks;
}

Csr from_blocks(const Csr& blocks, int side) {
  Csr matrix;
  for (int row = 0; row < blocks.rows() * side; ++row) {
    for (int k = blocks.row_map[row / side]; k < blocks.row_map[row / side + 1]; ++k) {
      for (int j = 0; j < side; ++j)
        matrix.add(blocks.entries[k] * side + j, blocks.values[(k * side + row % side) * side + j]);
    }
    matrix.end_row();
  }
  return matrix;
}

Csr shaped_matrix(std::string_view shape, int rows) {
  const bool chain = shape == "chain";
  Csr inner;
  if (shape == "bordered") inner = grid_matrix(5, static_cast<int>(std::sqrt(rows - 1)));
  if (shape == "bordered") rows = inner.rows() + 1;
  Csr matrix;
  for (int row = 0; row < rows; ++row) {
    const bool last = row == rows - 1;
    if (row < inner.rows()) {
      for (int k = inner.row_map[row]; k < inner.row_map[row + 1]; ++k)
        matrix.add(inner.entries[k], 1);
    } else {
      for (int column = chain ? std::max(row - 1, 0) : last ? 0 : row; column <= row; ++column)
        matrix.add(column, 1);
    }
    if (!last) matrix.add(chain ? row + 1 : rows - 1, 1);
    matrix.end_row();
  }
  return with_benchmark_values(matrix);
}

}  // namespace Seira::Perf
