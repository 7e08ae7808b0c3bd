// SPDX-License-Identifier: Apache-2.0
#pragma once

// How many lanes a range has. A larger one saves trips through the mailbox, but its team takes a
// level's tasks more slowly than several teams would. So a range grows while it has about one task
// for each of its levels.

#include <array>

#include "levels.hpp"

namespace Seira::Impl {

struct RangeSizes {
  static constexpr int least_lanes = 512;
  static constexpr int sizes = 4;

  /// By node: the lanes of all nodes before it.
  Buffer<std::int64_t> lanes_before;
  int lanes = least_lanes;
  std::int32_t ranges = 0;
  /// The means of a level's lanes in one range, and of the ranges that share a level.
  double level_lanes = 0;
  double level_ranges = 0;
};

/// Counts, for each size, the pairs of a range and a level in it.
template <class Exec>
struct CountRangeLevels {
  static constexpr int parts = 1 << (RangeSizes::sizes - 1);
  /// Levels this far apart count as one, which happens only in a range that is narrow anyway.
  static constexpr int cycle = 512;

  /// By largest range and level: the least ranges within it that have the level.
  std::uint32_t* seen;
  std::int64_t* counts;

  KOKKOS_FUNCTION void mark(std::int64_t lanes_before, std::int32_t level) const {
    const std::int64_t range = lanes_before / RangeSizes::least_lanes;
    Kokkos::atomic_or(seen + range / parts * cycle + level % cycle, 1U << range % parts);
  }

  KOKKOS_FUNCTION void add(std::int64_t strip) const {
    for (int size = 0; size < RangeSizes::sizes; ++size) {
      std::int64_t count = 0;
      for (int k = 0; k < strip_words; ++k) {
        for (std::uint32_t word = seen[strip * strip_words + k]; word != 0; word >>= 1 << size)
          count += (word & ((1U << (1 << size)) - 1)) != 0 ? 1 : 0;
      }
      if (count > 0) Kokkos::atomic_add(counts + size, count);
    }
  }

  static constexpr int strip_words = 16;
};

template <class Exec>
RangeSizes size_ranges(const Passes<Exec>& on, const Nodes& nodes, const Levels& levels,
                       int most_lanes) {
  using Counter = CountRangeLevels<Exec>;
  constexpr double most_level_lanes = 30;
  const NodesView graph = nodes.view();
  RangeSizes sizes{on.template array<std::int64_t>(graph.count)};
  std::int64_t* const before = sizes.lanes_before.data();
  on.each(
      "Seira::sparse::measure_nodes", graph.count,
      KOKKOS_LAMBDA(std::int64_t node) { before[node] = 1 << graph.nodes[node].log2_lanes(); });
  on.accumulate(sizes.lanes_before);

  // A node has fewer lanes than half its edges, plus one.
  const std::int64_t bound = graph.count + std::ssize(nodes.needs) / 2;
  const std::int64_t words =
      (bound / RangeSizes::least_lanes / Counter::parts + 1) * Counter::cycle;
  const auto seen = on.template zeros<std::uint32_t>(words);
  const auto counts = on.template zeros<std::int64_t>(RangeSizes::sizes + 1);
  const Counter counter{seen.data(), counts.data()};
  const std::int32_t* const level = levels.of.data();
  on.each(
      "Seira::sparse::mark_levels", graph.count, KOKKOS_LAMBDA(std::int64_t node) {
        counter.mark(before[node], level[node]);
        if (node + 1 == graph.count) counter.counts[RangeSizes::sizes] = before[node];
      });
  on.each(
      "Seira::sparse::count_levels", words / Counter::strip_words,
      KOKKOS_LAMBDA(std::int64_t strip) { counter.add(strip); });

  const std::vector<std::int64_t> found = counts.to_host(on.queue(), on.call);
  const auto level_lanes = [&](int size) {
    return static_cast<double>(found.back()) / static_cast<double>(found[size]);
  };
  int size = 0;
  while (2 * RangeSizes::least_lanes << size <= most_lanes &&
         level_lanes(size + 1) <= most_level_lanes)
    ++size;
  sizes.lanes = RangeSizes::least_lanes << size;
  sizes.ranges = static_cast<std::int32_t>(found.back() / sizes.lanes + 1);
  sizes.level_lanes = level_lanes(size);
  sizes.level_ranges = static_cast<double>(found[size]) / levels.count;
  return sizes;
}

}  // namespace Seira::Impl
