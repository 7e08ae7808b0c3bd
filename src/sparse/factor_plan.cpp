// SPDX-License-Identifier: Apache-2.0
#include <Seira/sparse/impl/factor_plan.hpp>

#include "nodes.hpp"
#include "tasks.hpp"

namespace Seira::Impl {
namespace {

/// A row eliminates its entries one after another, so a long one is a chain too.
inline bool host_is_faster(const PatternView& pattern, std::int32_t levels, std::int32_t longest) {
  // In microseconds. The host's cost includes the copies there and back.
  constexpr double gpu_level = 1.2;
  constexpr double gpu_elimination = 0.3;
  constexpr double host_start = 50;
  constexpr double host_entry = 0.008;
  constexpr double host_pair = 0.001;
  const auto entries = static_cast<double>(pattern.entries);
  return longest == longest_factor_row ||
         host_start + entries * (host_entry + host_pair * entries / pattern.rows) <
             gpu_level * levels + gpu_elimination * longest;
}

/// Nothing if it would be unsound.
template <class Exec>
Buffer<std::uint8_t> order_by_level(const Passes<Exec>& on, const PatternView& pattern,
                                    const std::int32_t* level) {
  auto places = on.template array<std::uint8_t>(pattern.entries);
  const auto finding = on.template zeros<std::uint64_t>(1);
  std::uint8_t* const order = places.data();
  std::uint64_t* const unsound = finding.data();
  on.each_item(
      "Seira::sparse::order_eliminations", pattern.offsets, pattern.rows, pattern.entries,
      KOKKOS_LAMBDA(std::int32_t row, std::int64_t entry) {
        const std::int32_t own = level[pattern.columns[entry]];
        if (pattern.columns[entry] > row && own <= level[row]) note_finding(unsound);
        if (pattern.columns[entry] >= row || pattern.before[row] > most_reordered) return;
        std::int64_t place = pattern.offsets[row];
        for (std::int64_t other = pattern.offsets[row]; other < pattern.diagonal(row); ++other) {
          const std::int32_t its = level[pattern.columns[other]];
          place += its < own || (its == own && other < entry) ? 1 : 0;
        }
        order[place] = static_cast<std::uint8_t>(entry - pattern.offsets[row]);
      });
  if (on.fetch(finding, 0) != 0) return {};
  return places;
}

}  // namespace

template <class Exec>
FactorPlan plan_factor(const Instance<Exec>& instance, const PatternView& pattern,
                       RangePlans& lower, const Call& call) {
  constexpr int subgroup = Subgroup<Exec>::size;
  const Passes<Exec> on{instance, call};
  Buffer<std::int32_t> levels = std::exchange(lower.row_levels, {});
  if (pattern.rows == 0) return {};
  require_32_bits(pattern.entries, call);
  const auto keys = on.template array<std::int64_t>(pattern.rows);
  const auto longest = on.template zeros<std::int32_t>(1);
  std::int64_t* const key = keys.data();
  std::int32_t* const most = longest.data();
  const std::int32_t* const level = levels.data();
  // Rows that share a subgroup wait for each other, which pays only if a level has many.
  constexpr int wide_level = 2500;
  const int least =
      pattern.rows / lower.levels > wide_level ? 2 : std::countr_zero(unsigned{subgroup});
  on.each(
      "Seira::sparse::key_rows", pattern.rows, KOKKOS_LAMBDA(std::int64_t row) {
        const std::int64_t size = pattern.offsets[row + 1] - pattern.offsets[row];
        int log2 = least;
        while (1 << log2 < subgroup &&
               (1 << log2 < pattern.before[row] || factor_lane_values << log2 < size)) {
          ++log2;
        }
        key[row] = TaskKey::of(std::int64_t{level[row]} * TaskKey::widths + log2, log2);
        if (size <= subgroup) return;
        Kokkos::atomic_max(most,
                           size < longest_factor_row ? pattern.before[row] : longest_factor_row);
      });
  if (host_is_faster(pattern, lower.levels, on.fetch(longest, 0))) return {};

  const Tasks tasks = pack_tasks(on, keys, std::int64_t{lower.levels} * TaskKey::widths, subgroup);
  // A subgroup needs about as long to find its work as so many levels take.
  const std::int64_t lead = 4 + pattern.entries / pattern.rows;
  constexpr std::int64_t spare = 256;
  FactorPlan plan{on.template array<FactorTask>(tasks.count),
                  on.template array<FactorRow>(pattern.rows), order_by_level(on, pattern, level),
                  std::move(levels), spare + lead * tasks.count / lower.levels};
  FactorTask* const out = plan.tasks.data();
  FactorRow* const rows = plan.rows.data();
  const std::int32_t* const first = tasks.first.data();
  const std::int64_t* const item = tasks.items.data();
  const std::int64_t* const sorted = tasks.keys.data();
  on.each(
      "Seira::sparse::fill_factor_tasks", tasks.count, KOKKOS_LAMBDA(std::int64_t task) {
        for (std::int32_t place = first[task]; place < first[task + 1]; ++place) {
          const std::int64_t row = item[place];
          rows[place] = {static_cast<std::int32_t>(pattern.offsets[row]),
                         static_cast<std::int32_t>(pattern.offsets[row + 1] - pattern.offsets[row]),
                         pattern.before[row], level[row]};
        }
        const auto room = static_cast<unsigned>(subgroup / TaskKey::lanes(sorted[first[task]]));
        out[task] = {first[task], static_cast<std::int16_t>(first[task + 1] - first[task]),
                     static_cast<std::int16_t>(Kokkos::countr_zero(room))};
      });
  return plan;
}

#define SEIRA_IMPL_PLAN_FACTOR(Exec)                                                      \
  template FactorPlan plan_factor(const Instance<Exec>&, const PatternView&, RangePlans&, \
                                  const Call&);
SEIRA_IMPL_FOR_GPU(SEIRA_IMPL_PLAN_FACTOR)

}  // namespace Seira::Impl
