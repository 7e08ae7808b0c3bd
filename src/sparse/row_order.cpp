// SPDX-License-Identifier: Apache-2.0

#include <Seira/sparse/impl/row_order.hpp>

#include <algorithm>
#include <compare>

namespace Seira::Impl {

namespace {

/// The rows that are sorted together: few enough for their part of each vector to stay in cache.
constexpr std::int32_t window_rows = 256;

struct WindowRow {
  std::int32_t level;
  std::int32_t length;
  std::int32_t step;

  friend auto operator<=>(const WindowRow&, const WindowRow&) = default;
};

std::vector<WindowRow> order_window(const TriangleView& pattern, std::int32_t begin,
                                    std::int32_t end) {
  std::vector<WindowRow> serial;
  serial.reserve(end - begin);
  for (std::int32_t step = begin; step < end; ++step) {
    const std::int32_t row = pattern.in_order(step);
    std::int32_t level = 0;
    for (auto k = pattern.offsets[row]; k < pattern.offsets[row + 1]; ++k) {
      const std::int32_t earlier = pattern.in_order(pattern.columns[k]) - begin;
      if (earlier >= 0) level = std::max(level, serial[earlier].level + 1);
    }
    const auto length = std::min<std::int64_t>(pattern.size(row), RowGroup::mixed);
    serial.push_back({level, static_cast<std::int32_t>(length), step});
  }

  std::vector<WindowRow> sorted = serial;
  std::ranges::sort(sorted);
  std::size_t repeats = 0;
  for (std::size_t i = 1; i < sorted.size(); ++i) {
    if (sorted[i].length == sorted[i - 1].length && sorted[i].length != RowGroup::mixed) ++repeats;
  }
  if (2 * repeats >= sorted.size()) return sorted;
  for (WindowRow& each : serial) each.length = RowGroup::mixed;
  return serial;
}

}  // namespace

RowOrder order_rows(const TriangleView& pattern, const std::vector<Chunk>& chunks) {
  RowOrder order;
  order.rows.resize(pattern.rows);
  order.columns.reserve(pattern.entries);
  order.sources.reserve(pattern.entries);
  for (const Chunk chunk : chunks) {
    order.starts.push_back({std::ssize(order.groups), std::ssize(order.columns)});
    for (std::int32_t step = chunk.begin; step < chunk.end;) {
      for (const WindowRow each :
           order_window(pattern, step, std::min(chunk.end, step + window_rows))) {
        if (step == chunk.begin || order.groups.back().length != each.length)
          order.groups.push_back({0, each.length});
        ++order.groups.back().rows;
        const std::int32_t row = order.rows[step++] = pattern.in_order(each.step);
        for (auto k = pattern.offsets[row]; k < pattern.offsets[row + 1]; ++k) {
          order.columns.push_back(pattern.columns[k]);
          order.sources.push_back(pattern.sources[k]);
        }
      }
    }
  }
  return order;
}

}  // namespace Seira::Impl
