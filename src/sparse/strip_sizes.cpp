// SPDX-License-Identifier: Apache-2.0
#include "strip_sizes.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

namespace Seira::Impl {
namespace {

/// A strip has this much work, times a power of two.
constexpr std::int64_t least_strip_work = 1024;
constexpr int strip_sizes = 8;

// What threads cost, as work.
constexpr double launch_work = 40000;
constexpr double strip_work = 1500;
constexpr double hand_over_work = 400;
constexpr double least_speedup = 1.5;

struct LevelSurvey {
  /// Of the least strips.
  std::vector<StripStart> starts;
  std::int32_t levels = 0;
  std::int64_t work = 0;
  /// By size of strip: the sum over the levels of how many strips have rows of that level.
  std::array<std::int64_t, strip_sizes> meetings = {};
};

LevelSurvey survey_levels(const TriangleView& pattern, std::int32_t* level_of) {
  LevelSurvey survey;
  // By level: the last strip that had it, or all ones.
  std::vector<std::uint32_t> last_strip;
  // By the highest bit in which that strip differs from the next one that has the level.
  std::array<std::int64_t, 33> changes = {};
  std::int64_t entries = 0;
  for (std::int32_t step = 0; step < pattern.rows; ++step) {
    if (entries + step * row_work >= std::ssize(survey.starts) * least_strip_work)
      survey.starts.push_back({step, entries});
    const std::int32_t row = pattern.in_order(step);
    const RowEntries own = pattern.of(row);
    std::int32_t level = 0;
    for (std::int32_t k = 0; k < own.size; ++k)
      level = std::max(level, level_of[pattern.columns[own[k]]] + 1);
    level_of[row] = level;
    entries += own.size;
    if (level == std::ssize(last_strip)) last_strip.push_back(~0U);
    const auto strip = static_cast<std::uint32_t>(survey.starts.size() - 1);
    ++changes[std::bit_width(std::exchange(last_strip[level], strip) ^ strip)];
  }
  survey.starts.push_back({pattern.rows, entries});
  survey.levels = static_cast<std::int32_t>(last_strip.size());
  survey.work = entries + pattern.rows * row_work;
  for (int size = 0; size < strip_sizes; ++size) {
    for (int bit = size + 1; bit < std::ssize(changes); ++bit)
      survey.meetings[size] += changes[bit];
  }
  return survey;
}

std::int64_t strip_count(const LevelSurvey& survey, int size) {
  return ((std::ssize(survey.starts) - 2) >> size) + 1;
}

/// The longest chain takes each level in some strip, and changes strips at most once for each.
double estimate(const LevelSurvey& survey, int size, int threads) {
  const auto work = static_cast<double>(survey.work);
  const auto strips = static_cast<double>(strip_count(survey, size));
  const double chain = survey.levels * work / static_cast<double>(survey.meetings[size]) +
                       std::min<double>(strips, survey.levels) * hand_over_work;
  const double share = (work + strips * strip_work) / threads + work / strips / 2;
  return launch_work + std::hypot(chain, share);
}

}  // namespace

StripSizes size_strips(const TriangleView& pattern, int threads, std::int32_t* level_of) {
  if (pattern.rows == 0) return {{{0, 0}}, true, 0, 0};
  const LevelSurvey survey = survey_levels(pattern, level_of);
  int best = 0;
  for (int size = 1; size < strip_sizes; ++size) {
    if (estimate(survey, size, threads) < estimate(survey, best, threads)) best = size;
  }
  const bool alone =
      least_speedup * estimate(survey, best, threads) > static_cast<double>(survey.work);
  // Longer bands save waits, but each change of strips along the longest chain lasts one band.
  const std::int64_t changes = std::min<std::int64_t>(strip_count(survey, best), survey.levels);
  StripSizes sizes{{},
                   alone,
                   std::clamp<std::int64_t>(survey.work / threads / changes * 2 / 5, 256, 2048),
                   survey.levels};
  if (sizes.alone) best = strip_sizes / 2;
  for (std::size_t each = 0; each + 1 < survey.starts.size(); each += std::size_t{1} << best)
    sizes.starts.push_back(survey.starts[each]);
  sizes.starts.push_back(survey.starts.back());
  return sizes;
}

}  // namespace Seira::Impl
