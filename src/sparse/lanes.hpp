// SPDX-License-Identifier: Apache-2.0
#pragma once

// Gives tasks, each a power of two of lanes wide, their threads: level by level, and within a level
// the widest first, so that each is aligned if its level's first is.

#include <vector>

#include "nodes.hpp"

namespace Seira::Impl {

/// Sorts by level and then by descending width, which is at most 128.
struct LaneKey {
  static constexpr int widths = 8;

  static KOKKOS_FUNCTION std::int64_t of(std::int64_t level, std::int64_t lanes) {
    int log2 = 0;
    while ((1 << log2) < lanes) ++log2;
    return level * widths + (widths - 1 - log2);
  }
  static KOKKOS_FUNCTION std::int64_t level(std::int64_t key) { return key / widths; }
  static KOKKOS_FUNCTION int log2_lanes(std::int64_t key) {
    return widths - 1 - static_cast<int>(key % widths);
  }
};

/// A level's lanes if there were no gaps between levels.
struct LevelLanes {
  std::int64_t begin;
  std::int64_t end;
  std::int64_t widest;

  [[nodiscard]] std::int64_t size() const { return end - begin; }
};

struct SortedLanes {
  Buffer<std::int64_t> order;
  Buffer<std::int64_t> starts;
  std::vector<LevelLanes> levels;
};

constexpr std::int64_t round_up_to(std::int64_t value, std::int64_t step) {
  return (value + step - 1) / step * step;
}

template <class Exec>
SortedLanes sort_lanes(const Passes<Exec>& on, const Buffer<std::int64_t>& keys,
                       std::int64_t levels) {
  const std::int64_t count = std::ssize(keys);
  SortedLanes sorted{
      sorted_order(on, keys, levels * LaneKey::widths), on.template array<std::int64_t>(count), {}};
  const std::int64_t* const key = keys.data();
  const std::int64_t* const order = sorted.order.data();
  std::int64_t* const start = sorted.starts.data();
  on.each(
      "Seira::sparse::count_lanes", count,
      KOKKOS_LAMBDA(std::int64_t i) { start[i] = 1 << LaneKey::log2_lanes(key[order[i]]); });
  on.accumulate(sorted.starts);

  const auto table = on.template zeros<LevelLanes>(levels);
  LevelLanes* const of_level = table.data();
  on.each(
      "Seira::sparse::measure_levels", count, KOKKOS_LAMBDA(std::int64_t i) {
        const std::int64_t level = LaneKey::level(key[order[i]]);
        const int lanes = 1 << LaneKey::log2_lanes(key[order[i]]);
        if (i == 0 || LaneKey::level(key[order[i - 1]]) != level) {
          of_level[level].begin = start[i];
          of_level[level].widest = lanes;
        }
        if (i + 1 == count || LaneKey::level(key[order[i + 1]]) != level) {
          of_level[level].end = start[i] + lanes;
        }
      });
  sorted.levels = table.to_host(on.queue(), on.call);
  return sorted;
}

struct PlacedLanes {
  /// By task.
  Buffer<std::int32_t> first_thread;
  /// By thread: its task plus one, or 0.
  Buffer<std::int32_t> owners;
};

/// Moves each level up by its shift.
template <class Exec>
PlacedLanes place_lanes(const Passes<Exec>& on, const Buffer<std::int64_t>& keys,
                        const SortedLanes& sorted, const std::vector<std::int64_t>& level_shifts,
                        std::int64_t threads) {
  require_lanes(threads, on.call);
  PlacedLanes placed{on.template array<std::int32_t>(std::ssize(keys)),
                     on.template zeros<std::int32_t>(threads)};
  const auto shifts = on.upload(level_shifts);
  const std::int64_t* const shift = shifts.data();
  const std::int64_t* const key = keys.data();
  const std::int64_t* const order = sorted.order.data();
  const std::int64_t* const start = sorted.starts.data();
  std::int32_t* const first_thread = placed.first_thread.data();
  std::int32_t* const owner = placed.owners.data();
  on.each(
      "Seira::sparse::place_lanes", std::ssize(keys), KOKKOS_LAMBDA(std::int64_t i) {
        const std::int64_t task = order[i];
        const std::int64_t first = start[i] + shift[LaneKey::level(key[task])];
        first_thread[task] = static_cast<std::int32_t>(first);
        for (int lane = 0; lane < 1 << LaneKey::log2_lanes(key[task]); ++lane) {
          owner[first + lane] = static_cast<std::int32_t>(task + 1);
        }
      });
  return placed;
}

}  // namespace Seira::Impl
