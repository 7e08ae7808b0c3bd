// SPDX-License-Identifier: Apache-2.0

#include <Seira/sparse/pattern.hpp>

#include <algorithm>
#include <string>

namespace Seira::Impl {

namespace {

[[noreturn]] void refuse_row(const Call& call, std::int64_t row, const std::string& cause) {
  call.fail("row " + std::to_string(row) + " " + cause);
}

std::int32_t count_levels(const TriangularPattern& pattern) {
  std::vector<std::int32_t> depth(pattern.rows, 1);
  std::int32_t levels = 0;
  for (std::int32_t step = 0; step < pattern.rows; ++step) {
    const std::int32_t row = pattern.in_order(step);
    for (auto k = pattern.columns.begin(row); k < pattern.columns.end(row); ++k) {
      depth[row] = std::max(depth[row], depth[pattern.columns.items[k]] + 1);
    }
    levels = std::max(levels, depth[row]);
  }
  return levels;
}

}  // namespace

TriangularPattern analyse_pattern(const std::vector<std::int64_t>& row_map,
                                  const std::vector<std::int64_t>& entries, Triangle triangle,
                                  Diagonal diagonal, const Call& call) {
  TriangularPattern pattern;
  pattern.rows = static_cast<std::int32_t>(row_map.empty() ? 0 : row_map.size() - 1);
  pattern.triangle = triangle;
  pattern.columns.items.reserve(entries.size());
  pattern.sources.reserve(entries.size());
  const auto count = static_cast<std::int64_t>(entries.size());

  for (std::int32_t row = 0; row < pattern.rows; ++row) {
    const std::int64_t begin = row_map[row];
    const std::int64_t end = row_map[row + 1];
    if (begin < 0 || end < begin || end > count) {
      refuse_row(call, row,
                 "has offsets " + std::to_string(begin) + " to " + std::to_string(end) +
                     ", but they must ascend from 0 to at most " + std::to_string(count));
    }
    for (std::int64_t k = begin; k < end; ++k) {
      const std::int64_t column = entries[k];
      if (column < 0 || column >= pattern.rows) {
        refuse_row(call, row,
                   "has column index " + std::to_string(column) + ", out of range for " +
                       std::to_string(pattern.rows) + " rows");
      }
      if (column == row) {
        if (diagonal == Diagonal::Stored) pattern.diagonal.items.push_back(k);
      } else if ((column < row) == (triangle == Triangle::Lower)) {
        pattern.columns.items.push_back(static_cast<std::int32_t>(column));
        pattern.sources.push_back(k);
      }
    }
    pattern.columns.end_list();
    pattern.diagonal.end_list();
    if (diagonal == Diagonal::Stored && pattern.diagonal.size(row) == 0) {
      refuse_row(call, row, "is missing its diagonal entry");
    }
  }
  pattern.levels = count_levels(pattern);
  return pattern;
}

}  // namespace Seira::Impl
