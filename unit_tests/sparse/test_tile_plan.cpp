// SPDX-License-Identifier: Apache-2.0
// Follows a GPU's plan on the host, so that it is checked where there is no GPU too.
#include "sparse/support.hpp"

namespace Seira::Test {

SEIRA_SUITE(TilePlans);

struct HostPlan {
  int threads;
  int subgroup;
  std::vector<Impl::TileTask> tasks;
  std::vector<Impl::TileReferences> references;
  std::vector<std::int64_t> sources;

  /// Whether the kernel's mailbox or barriers put the producer's x before the reader.
  [[nodiscard]] bool ordered(int producer, int reader) const {
    const Impl::TileRole first = tasks[producer].role;
    const Impl::TileRole second = tasks[reader].role;
    if (producer / threads != reader / threads) return first.head() && producer < reader;
    return first.head() && first.step() < second.step() && second.phase() <= second.last_phase() &&
           (first.phase() < second.phase() || producer / subgroup == reader / subgroup);
  }

  /// With a unit diagonal.
  void solve(const std::vector<double>& values, std::vector<double>& x) const {
    std::vector<double> solved(tasks.size());
    for (int head = 0; head < std::ssize(tasks); ++head) {
      if (!tasks[head].role.head()) continue;
      const int lanes = tasks[head].role.lanes();
      ASSERT_EQ(head % lanes, 0);
      solved[head] = tasks[head].row >= 0 ? x[tasks[head].row] : 0;
      for (int entry = head * Impl::tile_entries; entry < (head + lanes) * Impl::tile_entries;
           ++entry) {
        const int from = references[entry / Impl::tile_entries].of[entry % Impl::tile_entries];
        const int producer = from >= 0 ? from : head - head % threads + ~from;
        if (sources[entry] == Impl::source_zero) continue;
        ASSERT_TRUE(ordered(producer, head)) << producer << " before " << head;
        solved[head] -= (sources[entry] >= 0 ? values[sources[entry]] : -1) * solved[producer];
      }
      if (tasks[head].row >= 0) x[tasks[head].row] = solved[head];
    }
  }
};

SEIRA_TEST(TilePlans, GiveTheSerialAnswerWithEveryEdgeOrdered) {
  const auto instance = make_instance<Exec>("plan");
  Impl::Queue& queue = Impl::queue_of(instance);
  const Label label = "plan";
  const Impl::Call call{"test", label};
  for (const auto& [rows, reach, subgroup] :
       {std::tuple{1, 1, 32}, {900, 2, 32}, {900, 40, 64}, {40000, 40000, 32}}) {
    for (const Triangle triangle : {Triangle::Lower, Triangle::Upper}) {
      const Csr matrix = random_matrix(rows, reach, reach);
      const DeviceCsr<Exec> a(matrix);
      const Impl::Pattern strict = Impl::select(
          instance, Impl::read_pattern(instance, a.row_map, a.entries, a.values.size(), call),
          Impl::portion_of(triangle), call);
      const Impl::TilePlan plan =
          Impl::plan_tiles(instance, {strict.view(), triangle}, {64, 256, subgroup}, call);
      const HostPlan host{plan.threads, subgroup, plan.tasks.to_host(queue, call),
                          plan.references.to_host(queue, call), plan.sources.to_host(queue, call)};
      std::vector<double> x = Perf::right_hand_side(rows);
      std::vector<double> expected;
      Perf::serial_solve(matrix, triangle == Triangle::Lower, true, x, expected);
      host.solve(matrix.values, x);
      EXPECT_LE(Perf::relative_error(x, expected), 1e-12) << rows << " rows";

      const DeviceCsr<Kokkos::DefaultHostExecutionSpace> on_host(matrix);
      EXPECT_EQ(plan.levels,
                TriangularSolver(Instance<Kokkos::DefaultHostExecutionSpace>(), on_host.row_map,
                                 on_host.entries, on_host.values, triangle)
                    .levels());
    }
  }
}

}  // namespace Seira::Test
