// SPDX-License-Identifier: Apache-2.0
#pragma once

// The graph of a triangular solve, and its levels.

#include <Seira/sparse/impl/tile_plan.hpp>
#include <limits>
#include <string>

#include "passes.hpp"

namespace Seira::Impl {

inline void require_lanes(std::int64_t lanes, const Call& call) {
  if (lanes <= std::numeric_limits<std::int32_t>::max()) return;
  call.fail("the matrix needs " + std::to_string(lanes) + " lanes, but the limit is 2^31 - 1");
}

struct NodesView {
  std::int32_t count;
  std::int64_t* offsets;
  std::int32_t* row;  ///< -1 for a partial sum
  /// By edge.
  std::int32_t* needs;
  std::int64_t* sources;
};

/// The rows and partial sums, each after all that it depends on.
struct Nodes {
  Buffer<std::int64_t> offsets;
  Buffer<std::int32_t> row;
  Buffer<std::int32_t> needs;
  Buffer<std::int64_t> sources;

  [[nodiscard]] NodesView view() const {
    return {static_cast<std::int32_t>(row.size()), offsets.data(), row.data(), needs.data(),
            sources.data()};
  }
};

/// A long row's edges are its entries, farthest from the diagonal first, and then one for each of
/// its partial sums. Those take the edges in turn, and the row itself the last ones. A partial sum
/// solves s = 0 - (its entries), so it has the coefficient -1.
struct MakeNodes {
  static constexpr std::int64_t most_edges = std::int64_t{tile_entries} * tile_row_lanes;

  TriangleView pattern;
  /// By step: the partial sums of earlier rows.
  const std::int64_t* partials;
  NodesView nodes;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    if (i == 0) nodes.offsets[0] = 0;
    if (i < pattern.rows) make_row(i);
    if (i >= pattern.entries) return;
    const std::int64_t edge =
        (lower() ? i : pattern.entries - 1 - i) + partials[pattern.in_order(pattern.row_of[i])];
    const std::int32_t step = pattern.in_order(pattern.columns[i]);
    nodes.needs[edge] = static_cast<std::int32_t>(step + partials[step + 1]);
    nodes.sources[edge] = pattern.sources[i];
  }

  [[nodiscard]] KOKKOS_FUNCTION bool lower() const { return pattern.triangle == Triangle::Lower; }

  KOKKOS_FUNCTION void make_row(std::int64_t step) const {
    const std::int32_t row = pattern.in_order(step);
    const std::int64_t own = partials[step + 1] - partials[step];
    const std::int64_t first = step + partials[step];
    const std::int64_t end =
        partials[step + 1] +
        (lower() ? pattern.offsets[row + 1] : pattern.entries - pattern.offsets[row]);
    for (std::int64_t k = 0; k <= own; ++k) {
      nodes.offsets[first + k + 1] = end - (own - k) * most_edges;
      nodes.row[first + k] = k == own ? row : -1;
      if (k == own) break;
      nodes.needs[end - own + k] = static_cast<std::int32_t>(first + k);
      nodes.sources[end - own + k] = source_minus_one;
    }
  }
};

template <class Exec>
Nodes make_nodes(const Passes<Exec>& on, const TriangleView& pattern) {
  const auto partials = on.template array<std::int64_t>(pattern.rows + 1);
  std::int64_t* const count = partials.data();
  on.each(
      "Seira::sparse::count_partial_sums", pattern.rows + 1, KOKKOS_LAMBDA(std::int64_t step) {
        const std::int64_t size = step < pattern.rows ? pattern.size(pattern.in_order(step)) : 0;
        count[step] = size > 1 ? (size - 2) / (MakeNodes::most_edges - 1) : 0;
      });
  on.accumulate(partials);
  const std::int64_t extra = on.fetch(partials, pattern.rows);
  require_lanes(pattern.rows + extra, on.call);

  Nodes nodes{on.template array<std::int64_t>(pattern.rows + extra + 1),
              on.template array<std::int32_t>(pattern.rows + extra),
              on.template array<std::int32_t>(pattern.entries + extra),
              on.template array<std::int64_t>(pattern.entries + extra)};
  on.each("Seira::sparse::make_nodes", std::max<std::int64_t>(pattern.rows, pattern.entries),
          MakeNodes{pattern, count, nodes.view()});
  return nodes;
}

/// The longest chain that ends in a node: of nodes, and of rows alone.
struct Depth {
  std::int32_t nodes = 0;
  std::int32_t rows = 0;

  KOKKOS_FORCEINLINE_FUNCTION void raise(const Depth& other) {
    nodes = Kokkos::max(nodes, other.nodes);
    rows = Kokkos::max(rows, other.rows);
  }
};

/// A thread to a node. The lanes of a subgroup may need each other, so none waits: each takes what
/// has arrived, and all go round again until the last is done.
template <class Exec>
struct FindLevels {
  static constexpr int threads = is_gpu<Exec> ? 256 : 1;
  static constexpr int batch = 4;

  NodesView nodes;
  Mailbox<Depth> box;
  std::int32_t* levels;
  std::int32_t* row_levels;
  Depth* deepest;

  KOKKOS_FUNCTION void operator()(const OrderedMember<Exec>& block) const {
    using Lanes = Subgroup<Exec>;
    const std::int64_t node = block.index() * threads + block.team_rank();
    bool open = node < nodes.count;
    const std::int32_t row = open ? nodes.row[node] : -1;
    std::int64_t next = open ? nodes.offsets[node] : 0;
    const std::int64_t end = open ? nodes.offsets[node + 1] : 0;
    Depth depth;
    Depth seen[batch];
    std::int32_t awaited[batch];
    const auto take_edges = [&] {
      SEIRA_UNROLL
      for (int k = 0; k < batch; ++k) awaited[k] = next + k < end ? nodes.needs[next + k] : -1;
      next += batch;
    };
    take_edges();
    const bool ok = block.poll([&] {
      if (open && box.try_get(block, awaited, seen)) {
        SEIRA_UNROLL
        for (const Depth& each : seen) depth.raise(each);
        open = next < end;
        if (open) {
          take_edges();
        } else {
          depth = {depth.nodes + 1, depth.rows + (row >= 0 ? 1 : 0)};
          box.put(block, node, depth);
        }
      }
      return Lanes::ballot(open) == 0;
    });
    if (Lanes::ballot(!ok) != 0) return;

    if (node < nodes.count) levels[node] = depth.nodes - 1;
    if (row >= 0) row_levels[row] = depth.nodes - 1;
    depth = Lanes::reduce(depth, [](Depth left, const Depth& right) {
      left.raise(right);
      return left;
    });
    if (Lanes::lane() != 0) return;
    Kokkos::atomic_max(&deepest->nodes, depth.nodes);
    Kokkos::atomic_max(&deepest->rows, depth.rows);
  }
};

/// Returns each node's level, and notes those of the rows in the plan.
template <class Exec>
Buffer<std::int32_t> find_levels(const Passes<Exec>& on, const NodesView& nodes, std::int32_t rows,
                                 TilePlan& plan) {
  using Kernel = FindLevels<Exec>;
  auto levels = on.template array<std::int32_t>(nodes.count);
  const auto deepest = on.template zeros<Depth>(1);
  plan.level_of = on.template array<std::int32_t>(rows);
  const OrderedPolicy<Exec, FilledMailboxesOnly> policy((nodes.count - 1) / Kernel::threads + 1,
                                                        Kernel::threads);
  parallel_for(on.instance, "Seira::sparse::find_levels", policy,
               Kernel{nodes,
                      {on.instance, "Seira::sparse::depths", nodes.count},
                      levels.data(),
                      plan.level_of.data(),
                      deepest.data()});
  const Depth depth = on.fetch(deepest, 0);
  plan.levels = depth.rows;
  plan.node_levels = depth.nodes;
  return levels;
}

}  // namespace Seira::Impl
