// SPDX-License-Identifier: Apache-2.0
#include <Seira/sparse/impl/tile_plan.hpp>

#include "lanes.hpp"

namespace Seira::Impl {

template <class Exec>
Buffer<FactorTask> plan_factor(const Instance<Exec>& instance, const PatternView& pattern,
                               const TilePlan& lower, int subgroup, int threads, const Call& call) {
  const Passes<Exec> on{instance, call};
  if (pattern.rows == 0) return {};
  const auto first_segments = on.template array<std::int64_t>(pattern.rows + 1);
  std::int64_t* const first = first_segments.data();
  on.each(
      "Seira::sparse::count_segments", pattern.rows + 1, KOKKOS_LAMBDA(std::int64_t row) {
        first[row] = row < pattern.rows ? (pattern.size(row) + subgroup - 1) / subgroup : 0;
      });
  on.accumulate(first_segments);
  const std::int64_t count = on.fetch(first_segments, pattern.rows);
  require_lanes(count, call);

  // The sort is stable and only a row's last segment is narrow, so a row's segments stay in order.
  const auto keys = on.template array<std::int64_t>(count);
  const auto segments = on.template array<FactorTask>(count);
  std::int64_t* const key = keys.data();
  FactorTask* const segment = segments.data();
  const std::int32_t* const level = lower.level_of.data();
  on.each(
      "Seira::sparse::key_segments", count, KOKKOS_LAMBDA(std::int64_t i) {
        const std::int64_t row = first_not_below(first, 0, pattern.rows, i + 1) - 1;
        const std::int64_t left = pattern.size(row) - (i - first[row]) * subgroup;
        key[i] = LaneKey::of(level[row], left < subgroup ? left : subgroup);
        segment[i].row = static_cast<std::int32_t>(row);
        segment[i].segment = i - first[row];
        segment[i].log2_lanes = LaneKey::log2_lanes(key[i]);
      });
  const SortedLanes sorted = sort_lanes(on, keys, lower.node_levels);

  std::vector<std::int64_t> shifts;
  std::int64_t end = 0;
  for (const LevelLanes& lanes : sorted.levels) {
    shifts.push_back(end - lanes.begin);
    end += round_up_to(lanes.size(), subgroup);
  }
  end = round_up_to(end, threads);
  const PlacedLanes placed = place_lanes(on, keys, sorted, shifts, end);
  auto tasks = on.template array<FactorTask>(end);
  FactorTask* const task = tasks.data();
  const std::int32_t* const owner = placed.owners.data();
  on.each(
      "Seira::sparse::fill_factor_tasks", end, KOKKOS_LAMBDA(std::int64_t thread) {
        task[thread] = owner[thread] > 0 ? segment[owner[thread] - 1] : FactorTask{-1, 0, 0};
      });
  return tasks;
}

#define SEIRA_IMPL_PLAN_FACTOR(Exec)                                                 \
  template Buffer<FactorTask> plan_factor(const Instance<Exec>&, const PatternView&, \
                                          const TilePlan&, int, int, const Call&);
SEIRA_IMPL_FOR_GPU(SEIRA_IMPL_PLAN_FACTOR)

}  // namespace Seira::Impl
