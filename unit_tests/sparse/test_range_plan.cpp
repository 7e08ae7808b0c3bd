// SPDX-License-Identifier: Apache-2.0
// Follows a GPU's plan on the host, so that it is checked where there is no GPU too.
#include "../../src/sparse/load_values.hpp"
#include "../../src/sparse/range_values.hpp"
#include "sparse/support.hpp"

namespace Seira::Test {

SEIRA_SUITE(RangePlans);

struct HostPlan {
  int records_a_task;
  int most_nodes;
  std::vector<Impl::RangeStart> starts;
  std::vector<Impl::TaskRecord> records;
  std::vector<std::int32_t> references;
  std::vector<Impl::Target> targets;
  std::vector<double> edges;
  std::vector<double> pivots;

  /// Every edge must read an earlier task, or the kernel would wait for ever.
  void solve(std::vector<double>& x) const {
    std::vector<double> solved(targets.size());
    for (std::size_t range = 0; range + 1 < starts.size(); ++range) {
      const int first = starts[range].node;
      ASSERT_LE(starts[range + 1].node - first, most_nodes);
      for (int index = starts[range].record; index < starts[range + 1].record; ++index) {
        const Impl::TaskRecord& record = records[index];
        for (int lane = 0; lane < Impl::record_lanes; ++lane) {
          const Impl::TaskRecord::Place own = record.place(lane);
          if (own.node < 0) continue;
          ASSERT_TRUE(lane % own.lanes == own.rank && own.lanes <= record.widest);
          const Impl::Target target = targets[own.node];
          if (own.rank == 0 && target.reads_b()) solved[own.node] = x[target.row()];
          for (const int edge : edges_of(record, lane)) {
            const int read =
                references[edge] >= 0 ? references[edge] : first + ~references[edge] - 1;
            ASSERT_EQ(references[edge] >= 0, read < first);
            ASSERT_LT(read, records[index - index % records_a_task].first_node);
            solved[own.node] -= edges[edge] * solved[read];
          }
          if (own.rank + 1 == own.lanes) solved[own.node] *= pivots[own.node];
          if (own.rank + 1 == own.lanes && target.writes_x()) x[target.row()] = solved[own.node];
        }
      }
    }
  }

  struct EdgeList {
    int edges[Impl::lane_edges];
    int count;
  };
  struct ListEdge {
    EdgeList* list;
    KOKKOS_FUNCTION void operator()(int /*k*/, int edge) const {
      list->edges[list->count++] = edge;
    }
  };
  static std::vector<int> edges_of(const Impl::TaskRecord& record, int lane) {
    EdgeList list{};
    record.for_edges(lane, ListEdge{&list});
    return {list.edges, list.edges + list.count};
  }
};

/// Checks the answer of a GPU's plan, and returns the size of the windows that it inverts, or 1.
template <class Exec>
int check_plan(const Csr& matrix, Triangle triangle, const Impl::RangeLimits& limits) {
  const auto instance = make_instance<Exec>("plan");
  const Label label = "plan";
  const Impl::Call call{"test", label};
  const Impl::Passes<Exec> on{instance, call};
  const DeviceCsr<Exec> a(matrix);
  const Impl::Structure structure = Impl::read_structure(
      instance, Impl::user_matrix(Impl::as_matrix(a.row_map, a.entries, a.values)),
      {Impl::Portion::All}, call);
  const Impl::TriangleView pattern{structure.pattern.view(), triangle};
  Impl::RangePlans plans =
      Impl::plan_ranges(instance, pattern, limits, Impl::PlanChoice::Fastest, call);
  const auto values = Impl::gather_values<Exec, double>(on, structure, {a.values.data()});
  const auto packed = Impl::pack_ranges(on, pattern, plans, limits, values.view(), true);
  const Impl::RangePlan& plan = plans.get(packed.inverted);
  const auto host = [&](const auto& buffer) { return buffer.to_host(on.queue(), call); };

  const std::vector<double> b = Perf::right_hand_side(matrix.rows());
  std::vector<double> x = b;
  HostPlan{limits.subgroup / Impl::record_lanes,
           plan.lanes,
           host(plan.starts),
           host(plan.records),
           host(plan.references),
           host(plan.targets),
           host(packed.edges),
           host(packed.pivots)}
      .solve(x);
  EXPECT_LE(
      Perf::backward_error(Perf::triangle_of(canonical(matrix), triangle == Triangle::Lower), b, x),
      1e-13)
      << matrix.rows() << " rows";
  const DeviceCsr<Kokkos::DefaultHostExecutionSpace> on_host(matrix);
  EXPECT_EQ(plans.levels,
            TriangularSolver(Instance<Kokkos::DefaultHostExecutionSpace>(), on_host.row_map,
                             on_host.entries, on_host.values, triangle)
                .levels());
  return packed.inverted ? plans.windows.size : 1;
}

/// Its first and last rows need two tiers of partial sums.
inline Csr chain_with_a_full_row(int rows) {
  Csr matrix;
  for (int row = 0; row < rows; ++row) {
    const int reach = row == 0 || row == rows - 1 ? rows : 1;
    for (int column = std::max(row - reach, 0); column <= std::min(row + reach, rows - 1); ++column)
      matrix.add(column, column == row ? 1 : -0.5 / reach);
    matrix.end_row();
  }
  return matrix;
}

SEIRA_TEST(RangePlans, GiveTheSerialAnswerWithEveryEdgeOrdered) {
  for (const Triangle triangle : {Triangle::Lower, Triangle::Upper}) {
    for (const Impl::RangeLimits limits : {Impl::RangeLimits{32, 4096}, {64, 512}}) {
      for (const auto& [rows, reach] : {std::pair{1, 1}, {900, 2}, {3000, 40}, {40000, 40000}})
        check_plan<Exec>(random_matrix(rows, reach, reach), triangle, limits);
      EXPECT_GT(check_plan<Exec>(chain_with_a_full_row(20000), triangle, limits), 1);
      EXPECT_EQ(check_plan<Exec>(Perf::grid_matrix(5, 150), triangle, limits), 1);
      EXPECT_EQ(check_plan<Exec>(band_matrix(2001, 1, -0.9), triangle, limits), 32);
      EXPECT_EQ(check_plan<Exec>(band_matrix(700, 300, -0.003), triangle, limits), 128);
    }
  }
}

SEIRA_TEST(RangePlans, AnInverseThatWouldCostAccuracyIsNotUsed) {
  // The first inverse grows exponentially, and the second as a cube.
  for (const Csr& matrix : {band_matrix(600, 1, -1.5), ill_conditioned_triangle(600)})
    EXPECT_EQ(check_plan<Exec>(matrix, Triangle::Lower, {32, 4096}), 1);
}

}  // namespace Seira::Test
