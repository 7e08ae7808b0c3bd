// SPDX-License-Identifier: Apache-2.0
#pragma once

// The layout of an incomplete factorisation for a GPU. The rows are sorted by level, and a subgroup
// takes as many rows of one level and width as it has lanes for their entries left of the diagonal.
//
// A row eliminates those entries in the order of their columns' levels, so that it has little left
// to do when the last earlier row is finished. That is sound if each entry of U leads to a higher
// level, as it does in every symmetric pattern. Otherwise the order is that of the columns.

#include <Seira/sparse/impl/range_plan.hpp>

#include <cstdint>

namespace Seira::Impl {

/// Each lane has room in scratch for so many of its row's values.
inline constexpr int factor_lane_values = 8;

/// The host takes a matrix with a longer row.
inline constexpr std::int32_t longest_factor_row = 1 << 26;
/// A row with more entries left of the diagonal takes them in the order of their columns.
inline constexpr int most_reordered = 256;

struct alignas(8) FactorTask {
  std::int32_t first;
  std::int16_t rows;
  /// Of the rows that would fit.
  std::int16_t log2_room;
};

struct alignas(16) FactorRow {
  std::int32_t begin = 0;
  std::int32_t size = 0;
  /// Its entries left of the diagonal.
  std::int32_t lower = 0;
  std::int32_t level = 0;
};

struct FactorPlan {
  /// None where the rows form so long a chain that one core of the host is faster.
  Buffer<FactorTask> tasks;
  Buffer<FactorRow> rows;
  /// By entry left of the diagonal: which of its row's is eliminated in that place. It may be null.
  Buffer<std::uint8_t> order;
  /// By row.
  Buffer<std::int32_t> levels;
  /// More resident subgroups than this would only add to the polling.
  std::int64_t useful_subgroups = 0;
};

/// It takes the row levels out of `lower`, the plans of the pattern's lower triangle.
template <class Exec>
FactorPlan plan_factor(const Instance<Exec>& instance, const PatternView& pattern,
                       RangePlans& lower, const Call& call);

}  // namespace Seira::Impl
