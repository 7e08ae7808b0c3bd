// SPDX-License-Identifier: Apache-2.0
#include <Seira/sparse/impl/tile_plan.hpp>
#include <algorithm>

#include "lanes.hpp"

namespace Seira::Impl {
namespace {

struct TileSpan {
  std::int32_t first_level;
  std::int32_t last_level;
};

/// The part of the plan that goes level by level, which the host makes.
struct TileLayout {
  /// By level.
  std::vector<std::int64_t> shifts;
  std::vector<std::int32_t> barriers_before;
  std::vector<TileSpan> tiles;
  /// The tile in which each band of levels starts, and the tile count last.
  std::vector<std::int64_t> bands;
};

/// A band begins where a whole level no longer fits into a tile.
TileLayout lay_out(const std::vector<LevelLanes>& levels, int threads, int subgroup) {
  TileLayout layout;
  std::int64_t last_begin = 0;
  std::int64_t end = 0;
  std::int32_t barriers = 0;
  for (std::int32_t level = 0; level < std::ssize(levels); ++level) {
    std::int64_t begin = round_up_to(end, levels[level].widest);
    if (begin + levels[level].size() > round_up_to(end, threads)) {
      begin = round_up_to(end, threads);
      layout.bands.push_back(begin / threads);
    }
    end = begin + levels[level].size();
    if (std::exchange(last_begin, begin) / subgroup != (end - 1) / subgroup) ++barriers;
    layout.shifts.push_back(begin - levels[level].begin);
    layout.barriers_before.push_back(barriers);
    layout.tiles.resize((end - 1) / threads + 1, {level, level});
    layout.tiles.back().last_level = level;
  }
  layout.bands.push_back(std::ssize(layout.tiles));
  return layout;
}

/// A larger tile holds more narrow levels, and so saves trips through the mailbox. It does not pay
/// unless two levels fit into one; small tiles spread a wide level over more multiprocessors.
int choose_threads(const std::vector<LevelLanes>& levels, const TileLimits& limits) {
  const std::int64_t width = levels.back().end / std::ssize(levels);
  const bool narrow = 2 * width < limits.most_threads;
  return std::max(limits.least_threads, narrow ? limits.most_threads : limits.most_threads / 4);
}

/// A team loads its tile while the tiles of a few earlier bands are being solved.
std::int64_t count_useful_teams(const std::vector<std::int64_t>& bands) {
  constexpr std::size_t lead = 3;
  constexpr std::int64_t spare = 12;
  std::int64_t teams = 0;
  for (std::size_t band = 0; band < bands.size(); ++band) {
    teams = std::max(teams, bands[std::min(band + lead, bands.size() - 1)] - bands[band]);
  }
  return teams + spare;
}

struct FillTiles {
  NodesView nodes;
  const std::int64_t* keys;
  const std::int32_t* first_thread;
  const std::int32_t* owners;
  const std::int32_t* barriers_before;
  const TileSpan* tiles;
  int threads;
  TileTask* tasks;
  TileReferences* references;
  std::int64_t* sources;

  KOKKOS_FUNCTION void operator()(std::int64_t slot) const {
    const auto thread = static_cast<std::int32_t>(slot);
    const std::int32_t tile_start = thread - thread % threads;
    const TileSpan tile = tiles[thread / threads];
    const std::int32_t node = owners[thread] - 1;
    const std::int32_t first_barrier = barriers_before[tile.first_level];
    TileTask task{
        {barriers_before[tile.last_level] - first_barrier, tile.first_level == tile.last_level},
        -1};
    std::int64_t edge = 0;
    std::int64_t end = 0;
    if (node >= 0) {
      const std::int64_t level = LaneKey::level(keys[node]);
      task.role.set_work(static_cast<int>(level) - tile.first_level,
                         barriers_before[level] - first_barrier, LaneKey::log2_lanes(keys[node]),
                         thread == first_thread[node]);
      if (task.role.head()) task.row = nodes.row[node];
      // Neighbouring lanes take neighbouring entries, whose x often lie side by side.
      edge = nodes.offsets[node] + thread - first_thread[node];
      end = nodes.offsets[node + 1];
    }
    tasks[slot] = task;

    TileReferences from{};
    for (int k = 0; k < tile_entries; ++k, edge += task.role.lanes()) {
      const std::int32_t producer = edge < end ? first_thread[nodes.needs[edge]] : thread;
      from.of[k] = producer < tile_start ? producer : ~(producer - tile_start);
      sources[slot * tile_entries + k] = edge < end ? nodes.sources[edge] : source_zero;
    }
    references[slot] = from;
  }
};

}  // namespace

template <class Exec>
TilePlan plan_tiles(const Instance<Exec>& instance, const TriangleView& pattern,
                    const TileLimits& limits, const Call& call) {
  const Passes<Exec> on{instance, call};
  TilePlan plan;
  plan.threads = limits.least_threads;
  if (pattern.rows == 0) return plan;

  const Nodes graph = make_nodes(on, pattern);
  const NodesView nodes = graph.view();
  const Buffer<std::int32_t> levels = find_levels(on, nodes, pattern.rows, plan);
  const auto keys = on.template array<std::int64_t>(nodes.count);
  const std::int32_t* const level = levels.data();
  std::int64_t* const key = keys.data();
  on.each(
      "Seira::sparse::key_nodes", nodes.count, KOKKOS_LAMBDA(std::int64_t node) {
        const std::int64_t edges = nodes.offsets[node + 1] - nodes.offsets[node];
        key[node] = LaneKey::of(level[node], (edges + tile_entries - 1) / tile_entries);
      });
  const SortedLanes sorted = sort_lanes(on, keys, plan.node_levels);

  plan.threads = choose_threads(sorted.levels, limits);
  const TileLayout layout = lay_out(sorted.levels, plan.threads, limits.subgroup);
  const std::int64_t threads = std::ssize(layout.tiles) * plan.threads;
  const PlacedLanes placed = place_lanes(on, keys, sorted, layout.shifts, threads);
  const auto barriers = on.upload(layout.barriers_before);
  const auto tiles = on.upload(layout.tiles);
  plan.tiles = static_cast<std::int32_t>(layout.tiles.size());
  plan.useful_teams = count_useful_teams(layout.bands);
  plan.tasks = on.template array<TileTask>(threads);
  plan.references = on.template array<TileReferences>(threads);
  plan.sources = on.template array<std::int64_t>(threads * tile_entries);
  on.each("Seira::sparse::fill_tiles", threads,
          FillTiles{nodes, key, placed.first_thread.data(), placed.owners.data(), barriers.data(),
                    tiles.data(), plan.threads, plan.tasks.data(), plan.references.data(),
                    plan.sources.data()});
  return plan;
}

#define SEIRA_IMPL_PLAN_TILES(Exec)                                                           \
  template TilePlan plan_tiles(const Instance<Exec>&, const TriangleView&, const TileLimits&, \
                               const Call&);
SEIRA_IMPL_FOR_ORDERED_SPACES(SEIRA_IMPL_PLAN_TILES)

}  // namespace Seira::Impl
