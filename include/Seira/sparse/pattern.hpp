// SPDX-License-Identifier: Apache-2.0
#pragma once

// The structure of a triangular system, checked and levelled on the host.

#include <Seira/error.hpp>

#include <cstdint>
#include <vector>

namespace Seira {

enum class Triangle : std::uint8_t { Lower, Upper };

/// With `Unit` the diagonal is taken to be ones, and stored diagonal entries are ignored.
enum class Diagonal : std::uint8_t { Stored, Unit };

namespace Impl {

/// Lists of items, one list after another.
template <class Item>
struct Lists {
  std::vector<std::int64_t> offsets{0};
  std::vector<Item> items;

  void end_list() { offsets.push_back(static_cast<std::int64_t>(items.size())); }
  [[nodiscard]] std::int64_t begin(std::int64_t list) const { return offsets[list]; }
  [[nodiscard]] std::int64_t end(std::int64_t list) const { return offsets[list + 1]; }
  [[nodiscard]] std::int64_t size(std::int64_t list) const { return end(list) - begin(list); }
};

/// A source is an entry's place in the user's values, or one of these constants.
inline constexpr std::int64_t source_zero = -1;
inline constexpr std::int64_t source_minus_one = -2;

struct TriangularPattern {
  static constexpr std::int64_t max_rows = std::int64_t{1} << 30;

  std::int32_t rows = 0;
  Triangle triangle = Triangle::Lower;
  /// Each row's entries in the strict triangle, and their sources.
  Lists<std::int32_t> columns;
  std::vector<std::int64_t> sources;
  /// The sources of each row's diagonal; none for a unit diagonal.
  Lists<std::int64_t> diagonal;
  /// The length of the longest chain of dependent rows.
  std::int32_t levels = 0;

  /// The row that a serial solve takes at a step, and the other way round.
  [[nodiscard]] std::int32_t in_order(std::int32_t step) const {
    return triangle == Triangle::Lower ? step : rows - 1 - step;
  }
};

/// Throws, naming the row, on a bad offset, a bad column or a missing diagonal.
TriangularPattern analyse_pattern(const std::vector<std::int64_t>& row_map,
                                  const std::vector<std::int64_t>& entries, Triangle triangle,
                                  Diagonal diagonal, const Call& call);

}  // namespace Impl
}  // namespace Seira
