// SPDX-License-Identifier: Apache-2.0

#include <Seira/sparse/tile_plan.hpp>

#include <algorithm>
#include <bit>

#include <limits>
#include <numeric>
#include <queue>
#include <tuple>

namespace Seira::Impl {

namespace {

constexpr std::int64_t max_node_entries = std::int64_t{tile_entries} * tile_row_lanes;

/// The rows and partial sums, each after all that it depends on.
struct Graph {
  struct Edge {
    std::int32_t node;
    std::int64_t source;
  };
  Lists<Edge> edges;
  std::vector<std::int32_t> row;  // -1 for a partial sum
  std::vector<std::int32_t> level;

  [[nodiscard]] int lanes(std::int32_t node) const {
    return static_cast<int>(
        std::max<std::int64_t>(1, (edges.size(node) + tile_entries - 1) / tile_entries));
  }

  /// Makes a node of the edges added since the last one.
  std::int32_t end_node(std::int32_t its_row) {
    std::int32_t depth = 0;
    for (auto k = static_cast<std::size_t>(edges.offsets.back()); k < edges.items.size(); ++k) {
      depth = std::max(depth, level[edges.items[k].node] + 1);
    }
    edges.end_list();
    row.push_back(its_row);
    level.push_back(depth);
    return static_cast<std::int32_t>(row.size() - 1);
  }

  /// Moves the earliest of too many open edges into partial sums, off the critical path. A partial
  /// sum solves s = 0 - (its entries), so its row takes it with the coefficient -1.
  void split_long_row() {
    const auto first = edges.items.begin() + edges.offsets.back();
    if (edges.items.end() - first <= max_node_entries) return;
    const auto later = [this](const Edge& a, const Edge& b) {
      return std::tuple(level[a.node], a.node, a.source) >
             std::tuple(level[b.node], b.node, b.source);
    };
    std::priority_queue open(first, edges.items.end(), later);
    edges.items.erase(first, edges.items.end());
    const auto close = [&](std::int64_t count) {
      for (; count > 0; --count, open.pop()) edges.items.push_back(open.top());
    };
    while (std::ssize(open) > max_node_entries) {
      close(std::min(max_node_entries, std::ssize(open) - max_node_entries + 1));
      open.push({end_node(-1), source_minus_one});
    }
    close(std::ssize(open));
  }
};

Graph make_graph(const TriangularPattern& pattern) {
  Graph graph;
  graph.edges.items.reserve(pattern.sources.size());
  std::vector<std::int32_t> node_of(pattern.rows);
  for (std::int32_t step = 0; step < pattern.rows; ++step) {
    const std::int32_t row = pattern.in_order(step);
    for (auto k = pattern.columns.begin(row); k < pattern.columns.end(row); ++k) {
      graph.edges.items.push_back({node_of[pattern.columns.items[k]], pattern.sources[k]});
    }
    graph.split_long_row();
    node_of[row] = graph.end_node(row);
  }
  return graph;
}

Lists<std::int32_t> sort_by_level(const Graph& graph) {
  Lists<std::int32_t> levels;
  levels.offsets.assign(graph.level.empty() ? 1 : std::ranges::max(graph.level) + 2, 0);
  for (const std::int32_t level : graph.level) ++levels.offsets[level + 1];
  std::partial_sum(levels.offsets.begin(), levels.offsets.end(), levels.offsets.begin());
  levels.items.resize(graph.level.size());
  std::vector<std::int64_t> next = levels.offsets;
  for (std::int32_t node = 0; node < std::ssize(graph.level); ++node) {
    levels.items[next[graph.level[node]]++] = node;
  }
  return levels;
}

/// The first thread at or after `thread` where a row of `lanes` fits into a subgroup.
std::int64_t fit(std::int64_t thread, int lanes) {
  const std::int64_t room = tile_row_lanes - thread % tile_row_lanes;
  return lanes <= room ? thread : thread + room;
}

/// Calls `place(node, thread)` for every node, and returns the tile in which each run of levels
/// starts, and the tile count last. A run begins where a whole level no longer fits into a tile.
template <class Place>
std::vector<std::int64_t> pack(const Graph& graph, const Lists<std::int32_t>& levels, int threads,
                               const Place& place) {
  std::vector<std::int64_t> runs;
  std::int64_t next = 0;
  const auto tiles = [&] { return (next + threads - 1) / threads; };
  for (std::int64_t level = 0; level + 1 < std::ssize(levels.offsets); ++level) {
    const std::int64_t limit = tiles() * threads;
    std::int64_t end = next;
    for (auto k = levels.begin(level); k < levels.end(level) && end <= limit; ++k) {
      end = fit(end, graph.lanes(levels.items[k])) + graph.lanes(levels.items[k]);
    }
    if (end > limit) {
      next = limit;
      runs.push_back(tiles());
    }
    for (auto k = levels.begin(level); k < levels.end(level); ++k) {
      const std::int32_t node = levels.items[k];
      next = fit(next, graph.lanes(node));
      place(node, next);
      next += graph.lanes(node);
    }
  }
  runs.push_back(tiles());
  return runs;
}

/// A larger tile holds more narrow levels, and so saves trips through the mailbox. It does not pay
/// for levels that fill tiles anyway, nor for a chain, whose time goes into barriers.
int choose_threads(const Graph& graph, const Lists<std::int32_t>& levels) {
  std::int64_t lanes = 0;
  for (const std::int32_t node : levels.items) lanes += graph.lanes(node);
  const std::int64_t width = lanes / std::ssize(levels.offsets);
  return width >= 4 && width < 3 * max_tile_threads / 4 ? max_tile_threads : max_tile_threads / 2;
}

/// A team loads its tile while the tiles of a few earlier runs are being solved.
std::int64_t count_useful_teams(const std::vector<std::int64_t>& runs) {
  constexpr std::size_t lead = 3;
  constexpr std::int64_t spare = 12;
  std::int64_t teams = 0;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    teams = std::max(teams, runs[std::min(run + lead, runs.size() - 1)] - runs[run]);
  }
  return teams + spare;
}

void fill_node(TilePlan& plan, const Graph& graph, const std::vector<std::int64_t>& thread_of,
               std::int32_t node, int step) {
  const std::int64_t first = thread_of[node];
  const std::int64_t tile_start = first - first % plan.threads;
  const int lanes = graph.lanes(node);
  for (int lane = 0; lane < lanes; ++lane) {
    plan.tasks[first + lane].step = step;
    plan.tasks[first + lane].lanes_above = lanes - 1 - lane;
  }
  plan.tasks[first].head = 1;
  plan.tasks[first].row = graph.row[node];
  // Neighbouring lanes take neighbouring entries, whose x often lie side by side.
  for (std::int64_t k = 0; k < graph.edges.size(node); ++k) {
    const Graph::Edge& edge = graph.edges.items[graph.edges.begin(node) + k];
    const std::int64_t thread = first + k % lanes;
    const std::int64_t producer = thread_of[edge.node];
    const bool earlier_tile = producer < tile_start;
    if (earlier_tile) plan.tasks[producer].exported = 1;
    plan.references[thread].of[k / lanes] =
        static_cast<std::int32_t>(earlier_tile ? producer : ~(producer - tile_start));
    plan.sources[thread * tile_entries + k / lanes] = edge.source;
  }
}

/// Tells every thread what it shares with its subgroup and its tile.
void spread_counts(TilePlan& plan) {
  const auto for_groups = [&](int size, const auto& read, const auto& write) {
    for (auto group = plan.tasks.begin(); group != plan.tasks.end(); group += size) {
      unsigned most = 0;
      std::for_each(group, group + size,
                    [&](TileTask& task) { most = std::max(most, read(task)); });
      std::for_each(group, group + size, [&](TileTask& task) { write(task, most); });
    }
  };
  for_groups(
      tile_row_lanes, [](const TileTask& task) -> unsigned { return task.lanes_above; },
      [](TileTask& task, unsigned most) { task.rounds = std::bit_width(most); });
  for_groups(
      plan.threads, [](const TileTask& task) -> unsigned { return task.head ? task.step + 1 : 0; },
      [](TileTask& task, unsigned most) { task.steps = most; });
}

}  // namespace

TilePlan plan_tiles(const TriangularPattern& pattern, const Call& call) {
  const Graph graph = make_graph(pattern);
  const Lists<std::int32_t> levels = sort_by_level(graph);
  TilePlan plan;
  plan.threads = choose_threads(graph, levels);
  std::vector<std::int64_t> thread_of(graph.row.size());
  const std::vector<std::int64_t> runs =
      pack(graph, levels, plan.threads,
           [&](std::int32_t node, std::int64_t at) { thread_of[node] = at; });
  plan.tiles = runs.back();
  plan.useful_teams = count_useful_teams(runs);

  const std::int64_t total = plan.tiles * plan.threads;
  if (total > std::numeric_limits<std::int32_t>::max()) {
    call.fail("the matrix needs " + std::to_string(total) + " lanes, but the limit is 2^31 - 1");
  }
  TileReferences none{};
  std::ranges::fill(none.of, ~plan.threads);
  plan.tasks.resize(total);
  plan.references.assign(total, none);
  plan.sources.assign(total * tile_entries, source_zero);

  std::int64_t tile = -1;
  std::int32_t first_level = 0;
  for (const std::int32_t node : levels.items) {
    if (thread_of[node] / plan.threads != tile) {
      tile = thread_of[node] / plan.threads;
      first_level = graph.level[node];
    }
    fill_node(plan, graph, thread_of, node, graph.level[node] - first_level);
  }
  spread_counts(plan);
  return plan;
}

}  // namespace Seira::Impl
