// SPDX-License-Identifier: Apache-2.0
#include <Seira/sparse/impl/range_plan.hpp>
#include <algorithm>

#include "range_sizes.hpp"
#include "tasks.hpp"
#include "window_choice.hpp"

namespace Seira::Impl {
namespace {

struct FillRanges {
  NodesView graph;
  PatternView pattern;
  int records_a_task;
  std::int32_t levels;
  /// As in `Tasks`.
  const std::int64_t* items;
  const std::int64_t* keys;
  const std::int64_t* tasks_before;
  const std::int32_t* first_place;
  /// By node, and by place.
  std::int32_t* place_of;
  std::int64_t* edges_before;
  /// As in `RangePlan`.
  RangeStart* starts;
  TaskRecord* records;
  std::int32_t* references;
  Target* targets;
  Target* own_targets;
  Source* sources;
  std::uint8_t* given;

  KOKKOS_FUNCTION void fill_node(std::int32_t place) const {
    if (place == 0 || place == graph.count || range_of(place) != range_of(place - 1)) {
      starts[place == 0 ? 0 : range_of(place - 1) + 1] = {
          static_cast<std::int32_t>(tasks_before[place] * records_a_task), place};
    }
    edges_before[place] = 0;
    if (place == graph.count) return;
    const Node node = graph.nodes[items[place]];
    place_of[items[place]] = place;
    edges_before[place] = node.edges;
    targets[place] = {node.target.bits - node.target.row() + pattern.name(node.target.row())};
    if (own_targets != nullptr) own_targets[place] = node.target;
    sources[place] = node.source;
    given[place] = node.given;
  }

  KOKKOS_FUNCTION void fill_records(std::int64_t task) const {
    std::int32_t place = first_place[task];
    const auto widest = static_cast<std::uint16_t>(TaskKey::lanes(keys[place]));
    for (int part = 0; part < records_a_task; ++part) {
      TaskRecord record{{}, ~0U, static_cast<std::int32_t>(edges_before[place]), place, 0, widest};
      const auto span = [](int first, int count) {
        return static_cast<std::uint32_t>(((std::uint64_t{1} << count) - 1) << first);
      };
      for (int lane = 0; lane < record_lanes && place < first_place[task + 1]; ++place) {
        const int others = TaskKey::lanes(keys[place]) - 1;
        const auto edges = static_cast<int>(edges_before[place + 1] - edges_before[place]);
        SEIRA_UNROLL
        for (int k = 0; k < lane_edges; ++k) {
          if (k < edges)
            record.has[k] |=
                span(lane, 1 + Kokkos::clamp(edges - lane_edges - k * others, 0, others));
        }
        record.heads &= ~span(lane + 1, others);
        ++record.nodes;
        lane += others + 1;
      }
      records[task * records_a_task + part] = record;
    }
  }

  KOKKOS_FUNCTION void fill_references(std::int64_t thread) const {
    const TaskRecord record = records[thread / record_lanes];
    const auto lane = static_cast<int>(thread % record_lanes);
    const TaskRecord::Place own = record.place(lane);
    if (own.node < 0) return;
    const Node node = graph.nodes[items[own.node]];
    const std::int32_t first = starts[range_of(own.node)].node;
    record.for_edges(lane, [&](int k, std::int32_t edge) {
      const int position = own.position(k);
      const std::int32_t read =
          place_of[graph.needs[node.first_edge +
                               (position < node.given ? node.given - 1 - position : position)]];
      references[edge] = read < first ? read : ~(read - first + 1);
    });
  }

 private:
  [[nodiscard]] KOKKOS_FUNCTION std::int64_t range_of(std::int32_t place) const {
    return TaskKey::group(keys[place]) / levels;
  }
};

template <class Exec>
RangePlan lay_out(const Passes<Exec>& on, const PatternView& pattern, const Nodes& nodes,
                  const Levels& levels, const RangeLimits& limits) {
  const NodesView graph = nodes.view();
  const RangeSizes sizes = size_ranges(on, nodes, levels, limits.most_lanes);
  const auto keys = on.template array<std::int64_t>(graph.count);
  std::int64_t* const key = keys.data();
  const std::int64_t* const before = sizes.lanes_before.data();
  const std::int32_t* const level = levels.of.data();
  const int lanes = sizes.lanes;
  const std::int32_t depth = levels.bound;
  on.each(
      "Seira::sparse::key_nodes", graph.count, KOKKOS_LAMBDA(std::int64_t node) {
        key[node] =
            TaskKey::of(before[node] / lanes * depth + level[node], graph.nodes[node].log2_lanes());
      });
  const Tasks tasks = pack_tasks(on, keys, std::int64_t{sizes.ranges} * depth, limits.subgroup);
  const int records_a_task = limits.subgroup / record_lanes;
  require_32_bits(tasks.count * records_a_task, on.call);

  // A team loads its first tasks while the ranges before it are being solved.
  constexpr double least_teams = 128;
  constexpr double teams_a_range = 4;
  constexpr double narrow_lanes = 64;
  constexpr double wide_lanes = 256;
  RangePlan plan{
      sizes.ranges,
      lanes,
      sizes.level_lanes < narrow_lanes,
      sizes.level_lanes >= wide_lanes && sizes.level_ranges > least_teams,
      static_cast<std::int64_t>(std::max(least_teams, teams_a_range * sizes.level_ranges)),
      on.template array<RangeStart>(sizes.ranges + 1),
      on.template array<TaskRecord>(tasks.count * records_a_task),
      on.template array<std::int32_t>(std::ssize(nodes.needs)),
      on.template array<Target>(graph.count),
      pattern.names != nullptr ? on.template array<Target>(graph.count) : Buffer<Target>(),
      on.template array<Source>(graph.count),
      on.template array<std::uint8_t>(graph.count)};
  const auto places = on.template array<std::int32_t>(graph.count);
  const auto edges_before = on.template array<std::int64_t>(graph.count + 1);
  const FillRanges fill{graph,
                        pattern,
                        records_a_task,
                        depth,
                        tasks.items.data(),
                        tasks.keys.data(),
                        tasks.before.data(),
                        tasks.first.data(),
                        places.data(),
                        edges_before.data(),
                        plan.starts.data(),
                        plan.records.data(),
                        plan.references.data(),
                        plan.targets.data(),
                        plan.own_targets.data(),
                        plan.sources.data(),
                        plan.given.data()};
  on.each(
      "Seira::sparse::fill_nodes", std::int64_t{graph.count} + 1,
      KOKKOS_LAMBDA(std::int64_t place) { fill.fill_node(static_cast<std::int32_t>(place)); });
  on.accumulate(edges_before);
  on.each(
      "Seira::sparse::fill_records", tasks.count,
      KOKKOS_LAMBDA(std::int64_t task) { fill.fill_records(task); });
  on.each(
      "Seira::sparse::fill_references", std::ssize(plan.records) * record_lanes,
      KOKKOS_LAMBDA(std::int64_t thread) { fill.fill_references(thread); });
  return plan;
}

}  // namespace

template <class Exec>
RangePlans plan_ranges(const Instance<Exec>& instance, const TriangleView& pattern,
                       const RangeLimits& limits, PlanChoice choice, const Call& call) {
  const Passes<Exec> on{instance, call};
  RangePlans plans;
  if (pattern.rows == 0) {
    plans.direct.emplace();
    return plans;
  }
  Nodes nodes = make_nodes(on, pattern, {});
  const DirectLevels levels = find_levels(on, nodes);
  plans.levels = levels.deepest.rows;
  plans.row_levels = on.template array<std::int32_t>(pattern.rows);
  std::int32_t* const level = plans.row_levels.data();
  const Depth* const depth = levels.depths.data();
  on.each(
      "Seira::sparse::note_levels", pattern.rows,
      KOKKOS_LAMBDA(std::int64_t step) { level[pattern.in_order(step)] = depth[step].rows - 1; });
  if (choice != PlanChoice::Direct)
    plans.windows = choose_windows(on, pattern, std::ssize(nodes.needs), levels.deepest);
  if (plans.windows.size == 1 || choice == PlanChoice::Both)
    plans.direct = lay_out(on, pattern, nodes, levels, limits);
  if (plans.windows.size > 1) {
    nodes = {};
    nodes = make_nodes(on, pattern, plans.windows);
    plans.inverted =
        lay_out(on, pattern, nodes, derive_levels(on, nodes, levels, plans.windows.size), limits);
  }
  return plans;
}

#define SEIRA_IMPL_PLAN_RANGES(Exec)                                                              \
  template RangePlans plan_ranges(const Instance<Exec>&, const TriangleView&, const RangeLimits&, \
                                  PlanChoice, const Call&);
SEIRA_IMPL_FOR_ORDERED_SPACES(SEIRA_IMPL_PLAN_RANGES)

}  // namespace Seira::Impl
