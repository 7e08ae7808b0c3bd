// SPDX-License-Identifier: Apache-2.0
#pragma once

// The structure of a sparse matrix, in the memory of an instance's kernels. The functions here run
// on that instance, and the host waits for it to learn each result's size.

#include <Seira/instance/impl/buffer.hpp>
#include <Seira/instance/instance.hpp>
#include <Seira/sparse/options.hpp>

#include <cstdint>

namespace Seira::Impl {

/// The first place in `[begin, end)` whose item is not below `value`, or `end`.
template <class Item, class Value>
KOKKOS_FORCEINLINE_FUNCTION std::int64_t first_not_below(const Item* items, std::int64_t begin,
                                                         std::int64_t end, Value value) {
  while (begin < end) {
    const std::int64_t middle = begin + (end - begin) / 2;
    if (items[middle] < value) {
      begin = middle + 1;
    } else {
      end = middle;
    }
  }
  return begin;
}

struct PatternView {
  std::int32_t rows;
  std::int64_t entries;
  std::int64_t* offsets;
  /// By entry. A source is the entry's place in the matrix's values.
  std::int32_t* row_of;
  std::int32_t* columns;
  std::int64_t* sources;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t size(std::int64_t row) const {
    return offsets[row + 1] - offsets[row];
  }
};

/// A pattern that lies strictly within one triangle.
struct TriangleView : PatternView {
  Triangle triangle;

  /// The row that a serial solve takes at a step, and the other way round.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int32_t in_order(std::int64_t step) const {
    return static_cast<std::int32_t>(triangle == Triangle::Lower ? step : rows - 1 - step);
  }
};

struct Pattern {
  static constexpr std::int64_t max_rows = std::int64_t{1} << 30;

  Pattern() = default;
  /// Uninitialised.
  Pattern(Queue& queue, std::int32_t row_count, std::int64_t entry_count, const Call& call)
      : rows(row_count),
        entries(entry_count),
        offsets(queue, rows + 1, call),
        row_of(queue, entries, call),
        columns(queue, entries, call),
        sources(queue, entries, call) {}

  [[nodiscard]] PatternView view() const {
    return {rows, entries, offsets.data(), row_of.data(), columns.data(), sources.data()};
  }

  std::int32_t rows = 0;
  std::int64_t entries = 0;
  /// Known to have strictly ascending columns in each row.
  bool canonical = false;
  Buffer<std::int64_t> offsets;
  Buffer<std::int32_t> row_of;
  Buffer<std::int32_t> columns;
  Buffer<std::int64_t> sources;
};

/// A canonical pattern whose sources count from 0. Its entry e is the sum of the values at
/// `sources[sum_offsets[e]]` to `sources[sum_offsets[e + 1] - 1]`, or without those offsets the
/// value at `sources[e]`.
struct MergedPattern {
  Pattern pattern;
  Buffer<std::int64_t> sum_offsets;
  Buffer<std::int64_t> sources;
};

/// `Distinct` is the first of each run of duplicates.
enum class Portion : std::uint8_t { Lower, Upper, Diagonal, Distinct };

constexpr Portion portion_of(Triangle triangle) {
  return triangle == Triangle::Lower ? Portion::Lower : Portion::Upper;
}

/// `indices` is the row map, with `offsets` elements, and then the columns. Throws, naming the row,
/// on a bad offset or column.
template <class Exec>
Pattern check_pattern(const Instance<Exec>& instance, const Buffer<std::int64_t>& indices,
                      std::int64_t offsets, const Call& call);

template <class Exec>
Pattern select(const Instance<Exec>& instance, const Pattern& pattern, Portion part,
               const Call& call);

/// The stored diagonal. Throws, naming the row, if one has none.
template <class Exec>
Pattern select_diagonal(const Instance<Exec>& instance, const Pattern& pattern, const Call& call);

template <class Exec>
Pattern transpose(const Instance<Exec>& instance, const Pattern& pattern, const Call& call);

template <class Exec>
MergedPattern merge_duplicates(const Instance<Exec>& instance, Pattern pattern, const Call& call);

}  // namespace Seira::Impl
