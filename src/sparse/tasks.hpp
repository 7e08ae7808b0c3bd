// SPDX-License-Identifier: Apache-2.0
#pragma once

// Packs items, each a power of two of lanes wide, into tasks of one subgroup each. A task's items
// belong to one group. Within a group the widest come first, so each is aligned.

#include "sort.hpp"

namespace Seira::Impl {

/// Sorts by group and then by descending width, which is at most 128.
struct TaskKey {
  static constexpr int widths = 8;

  static KOKKOS_FUNCTION std::int64_t of(std::int64_t group, int log2_lanes) {
    return group * widths + (widths - 1 - log2_lanes);
  }
  static KOKKOS_FUNCTION std::int64_t group(std::int64_t key) { return key / widths; }
  static KOKKOS_FUNCTION int lanes(std::int64_t key) { return 1 << (widths - 1 - key % widths); }
};

struct Tasks {
  /// By place: the item, and its key.
  Buffer<std::int64_t> items;
  Buffer<std::int64_t> keys;
  /// By place, and one more: how many tasks begin before it.
  Buffer<std::int64_t> before;
  /// By task, and one more: its first place.
  Buffer<std::int32_t> first;
  std::int64_t count = 0;
};

/// `keys` are by item. A local fence.
template <class Exec>
Tasks pack_tasks(const Passes<Exec>& on, const Buffer<std::int64_t>& keys, std::int64_t groups,
                 int subgroup) {
  const std::int64_t size = std::ssize(keys);
  Tasks tasks{sorted_order(on, keys, groups * TaskKey::widths),
              on.template array<std::int64_t>(size),
              on.template array<std::int64_t>(size + 1),
              {}};
  const auto starts = on.template array<std::int64_t>(size);
  const std::int64_t* const given = keys.data();
  const std::int64_t* const item = tasks.items.data();
  std::int64_t* const key = tasks.keys.data();
  std::int64_t* const start = starts.data();
  std::int64_t* const before = tasks.before.data();
  on.each(
      "Seira::sparse::count_lanes", size, KOKKOS_LAMBDA(std::int64_t place) {
        key[place] = given[item[place]];
        start[place] = TaskKey::lanes(key[place]);
      });
  on.accumulate(starts);
  on.each(
      "Seira::sparse::mark_tasks", size + 1, KOKKOS_LAMBDA(std::int64_t place) {
        before[place] = 0;
        if (place == size) return;
        const std::int64_t least = TaskKey::group(key[place]) * TaskKey::widths;
        if ((start[place] - start[first_not_below(key, 0, place, least)]) % subgroup == 0)
          before[place] = 1;
      });
  on.accumulate(tasks.before);
  tasks.count = on.fetch(tasks.before, size);

  tasks.first = on.template array<std::int32_t>(tasks.count + 1);
  std::int32_t* const first = tasks.first.data();
  on.each(
      "Seira::sparse::list_tasks", size + 1, KOKKOS_LAMBDA(std::int64_t place) {
        if (place == size || before[place + 1] > before[place])
          first[before[place]] = static_cast<std::int32_t>(place);
      });
  return tasks;
}

}  // namespace Seira::Impl
