// SPDX-License-Identifier: Apache-2.0
#pragma once

// The graph of a triangular solve; range_plan.hpp says what its nodes are.

#include <Seira/sparse/impl/range_plan.hpp>
#include <limits>
#include <string>

#include "window_passes.hpp"

namespace Seira::Impl {

inline void require_32_bits(std::int64_t count, const Call& call) {
  if (count <= std::numeric_limits<std::int32_t>::max()) return;
  call.fail("the matrix needs " + std::to_string(count) +
            " entries in a GPU's plan, but the limit is 2^31 - 1");
}

struct Node {
  /// Its edges with values come first, the farthest from the diagonal at the front.
  std::int32_t first_edge;
  std::uint8_t edges;
  std::uint8_t given;
  /// The step of the serial order that it belongs to.
  std::int32_t step;
  /// As in a `RangePlan`.
  Target target;
  Source source;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int log2_lanes() const {
    int log2 = 0;
    while (lane_edges << log2 < edges) ++log2;
    return log2;
  }
};

struct NodesView {
  std::int32_t count;
  Node* nodes;
  /// By edge.
  std::int32_t* needs;
  /// By step, and one more: its first node.
  const std::int64_t* first_of;
};

/// Each comes after all that it depends on.
struct Nodes {
  Buffer<Node> nodes;
  Buffer<std::int32_t> needs;
  Buffer<std::int64_t> first_of;
  /// The mean length of the runs of steps in which each needs the one before.
  std::int64_t least_levels = 0;

  [[nodiscard]] NodesView view() const {
    return {static_cast<std::int32_t>(nodes.size()), nodes.data(), needs.data(), first_of.data()};
  }
};

/// A step's nodes are its partial sums, its row, and its row of W. The edges of a long row are its
/// entries and then one for each partial sum. Those take the edges in turn, and the row itself the
/// last ones. A partial sum solves s = 0 - (its terms), so it has the coefficient -1.
struct MakeNodes {
  static constexpr int most_edges = lane_edges * record_lanes;

  /// The counts of edges, which stay below this, also count runs.
  static constexpr std::int64_t new_run = (std::int64_t{1} << 32) + (std::int64_t{1} << 31);

  TriangleView pattern;
  WindowsView windows;
  /// By step, and one more; first counts, and then where each begins.
  std::int64_t* first_node;
  std::int64_t* first_edge;
  NodesView out = {};

  static KOKKOS_FUNCTION std::int32_t partials_for(std::int32_t entries) {
    return entries > 1 ? (entries - 2) / (most_edges - 1) : 0;
  }

  KOKKOS_FUNCTION void count(std::int32_t step) const {
    first_node[step] = first_edge[step] = 0;
    if (step == pattern.rows) return;
    const std::int32_t entries = windows.outside(pattern, step);
    first_node[step] = partials_for(entries) + (windows.length(step) > 0 ? 2 : 1);
    first_edge[step] = entries + partials_for(entries) + windows.length(step);
    const RowEntries all = pattern.of(pattern.in_order(step));
    if (all.size == 0 || pattern.in_order(pattern.columns[all[all.size - 1]]) != step - 1)
      first_edge[step] += new_run;
  }

  KOKKOS_FUNCTION void make_nodes(std::int32_t step) const {
    const auto row = static_cast<std::uint32_t>(pattern.in_order(step));
    const RowEntries entries = pattern.of(row);
    const std::int32_t outside = windows.outside(pattern, step);
    const std::int32_t partials = partials_for(outside);
    const int inverse = windows.length(step);
    const auto node = static_cast<std::int32_t>(first_node[step]);
    const auto edge = static_cast<std::int32_t>(first_edge[step] % new_run);
    for (std::int32_t k = 0, begin = 0; k <= partials; ++k) {
      const std::int32_t end = outside + partials - (partials - k) * most_edges;
      const std::int32_t given = Kokkos::max(Kokkos::min(end, outside) - begin, 0);
      out.nodes[node + k] = {edge + begin,
                             static_cast<std::uint8_t>(end - begin),
                             static_cast<std::uint8_t>(given),
                             step,
                             {k < partials ? 0 : row | Target::b | (inverse > 0 ? 0 : Target::x)},
                             static_cast<Source>(entries[begin + given - 1])};
      if (k < partials) out.needs[edge + outside + k] = node + k;
      begin = end;
    }
    if (inverse == 0) return;
    const auto length = static_cast<std::uint8_t>(inverse);
    const std::int32_t begin = edge + outside + partials;
    out.nodes[node + partials + 1] = {begin,
                                      length,
                                      length,
                                      step,
                                      {row | Target::x},
                                      static_cast<Source>(windows.offsets[step + 1] - 1)};
    StepSet open = windows.columns(step);
    for (int k = inverse; k > 0; open = open & StepSet::below(open.last())) {
      const std::int32_t other = step - step % large_window + open.last();
      out.needs[begin + --k] = last_node(other) - (windows.length(other) > 0 ? 1 : 0);
    }
  }

  KOKKOS_FUNCTION void make_edge(std::int32_t row, std::int64_t entry) const {
    const RowEntries entries = pattern.of(row);
    const std::int64_t k = (entry - entries.first) * entries.direction;
    if (k < 0 || k >= entries.size) return;
    const std::int32_t step = pattern.in_order(row);
    const std::int32_t other = pattern.in_order(pattern.columns[entry]);
    if (other < windows.start(step)) out.needs[first_edge[step] % new_run + k] = last_node(other);
  }

 private:
  [[nodiscard]] KOKKOS_FUNCTION std::int32_t last_node(std::int32_t step) const {
    return static_cast<std::int32_t>(first_node[step + 1] - 1);
  }
};

template <class Exec>
Nodes make_nodes(const Passes<Exec>& on, const TriangleView& pattern, const Windows& windows) {
  Nodes made{{}, {}, on.template array<std::int64_t>(pattern.rows + 1)};
  const auto first_edges = on.template array<std::int64_t>(pattern.rows + 1);
  MakeNodes maker{pattern, WindowsView::of(windows), made.first_of.data(), first_edges.data()};
  on.each(
      "Seira::sparse::count_nodes", pattern.rows + 1,
      KOKKOS_LAMBDA(std::int64_t step) { maker.count(static_cast<std::int32_t>(step)); });
  on.accumulate(made.first_of);
  on.accumulate(first_edges);
  const std::int64_t nodes = on.fetch(made.first_of, pattern.rows);
  const auto total = static_cast<std::uint64_t>(on.fetch(first_edges, pattern.rows));
  const auto edges = static_cast<std::int64_t>(total % MakeNodes::new_run);
  made.least_levels = static_cast<std::int64_t>(pattern.rows / (total / MakeNodes::new_run));
  require_32_bits(std::max(nodes, edges), on.call);

  made.nodes = on.template array<Node>(nodes);
  made.needs = on.template array<std::int32_t>(edges);
  maker.out = made.view();
  on.each(
      "Seira::sparse::make_nodes", pattern.rows,
      KOKKOS_LAMBDA(std::int64_t step) { maker.make_nodes(static_cast<std::int32_t>(step)); });
  on.each_item(
      "Seira::sparse::make_edges", pattern.offsets, pattern.rows, pattern.entries,
      KOKKOS_LAMBDA(std::int32_t row, std::int64_t entry) { maker.make_edge(row, entry); });
  return made;
}

}  // namespace Seira::Impl
