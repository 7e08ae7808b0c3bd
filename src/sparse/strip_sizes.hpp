// SPDX-License-Identifier: Apache-2.0
#pragma once

// Where a CPU's strips begin.

#include <Seira/sparse/impl/pattern.hpp>

#include <cstdint>
#include <vector>

namespace Seira::Impl {

/// Work is counted in entries, each about a nanosecond.
inline constexpr std::int64_t row_work = 3;

struct StripStart {
  std::int32_t step;
  std::int64_t entry;
};

struct StripSizes {
  /// And the end of the last.
  std::vector<StripStart> starts;
  bool alone;
  /// A band ends with the level that brings it to this much work.
  std::int64_t band_work;
  std::int32_t levels;
};

/// Writes each row's level, and chooses the strips from the levels.
StripSizes size_strips(const TriangleView& pattern, int threads, std::int32_t* level_of);

}  // namespace Seira::Impl
