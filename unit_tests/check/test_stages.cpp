// SPDX-License-Identifier: Apache-2.0
// The checker knows what each stage of a program reads and writes.

#include "check/support.hpp"
#include "sparse/support.hpp"

namespace Seira::Test {

SEIRA_SUITE(StageRaces);

template <class Exec>
struct MarkCell {
  Vector<Exec, int> view;

  KOKKOS_FUNCTION void operator()(const OrderedMember<Exec>& block) const {
    if (block.team_rank() == 0) ++view(block.index());
  }
};

struct KeepAll {
  KOKKOS_FUNCTION bool operator()(int /*value*/) const { return true; }
};

/// Runs the stage that `make` returns on one instance, and then reads or fills a quarter of x on
/// the other. The stage reads the first quarter and writes the second.
template <class Exec, class Make>
void expect_exact_accesses(const Make& make) {
  const auto verdict = [&](int quarter, bool fills) {
    return verdict_on<Exec>([&](Scene<Exec>& s) {
      run(s.a, "program", repeat(2, make(s.part(0, 50), s.part(50, 100))));
      const auto part = s.part(50 * quarter, 50 * quarter + 50);
      if (fills) Seira::deep_copy(s.b, part, 1);
      if (!fills) Seira::deep_copy(s.b, Kokkos::subview(s.y, std::pair(0, 50)), part);
    });
  };
  EXPECT_EQ(verdict(0, false), no_report);
  EXPECT_THAT(verdict(0, true), HasSubstr("Seira: race on View \"x\""));
  EXPECT_THAT(verdict(1, false), HasSubstr("Seira: race on View \"x\""));
  EXPECT_EQ(verdict(2, true), no_report);
}

SEIRA_TEST(StageRaces, ScansAndDeclaredStagesAreKnownExactly) {
  const Kokkos::View<std::int64_t, typename Exec::memory_space> count("count");
  expect_exact_accesses<Exec>(
      [](const auto& in, const auto& out) { return exclusive_scan_stage("scan", in, out, 0); });
  expect_exact_accesses<Exec>([&](const auto& in, const auto& out) {
    return copy_if_stage("copy", in, out, KeepAll(), count);
  });
  expect_exact_accesses<Exec>([](const auto& in, const auto& out) {
    return ordered_stage({"mark", reads(in), writes(out)}, OrderedPolicy<Exec>(50, 1),
                         MarkCell<Exec>{out});
  });
}

SEIRA_TEST(StageRaces, ADeclarationHidesNoCaptureOfAnotherStage) {
  const std::string verdict = verdict_on<Exec>([](Scene<Exec>& s) {
    const OrderedPolicy<Exec> policy(50, 1);
    run(s.a, "program",
        sequence(ordered_stage("plain", policy, MarkCell<Exec>{s.part(100, 150)}),
                 ordered_stage({"declared", writes(s.part(0, 50))}, policy, MarkCell<Exec>{s.x})));
    Seira::deep_copy(s.b, s.part(100, 150), 1);
  });
  EXPECT_THAT(verdict, HasSubstr("possible race on View \"x\""));
}

SEIRA_TEST(StageRaces, ASolverOrdersItsStagesAmongItsOtherUses) {
  const auto verdict = [](bool by_solver) {
    return verdict_on<Exec>([&](Scene<Exec>& s) {
      const DeviceCsr<Exec> a(Perf::grid_matrix(5, 4));
      const TriangularSolver solver(s.a, a.row_map, a.entries, a.values, Triangle::Lower);
      const auto x = make_view<double*>(s.a, "solution", 16);
      run(s.a, "program", solver.solve_stage(x, x));
      if (by_solver) solver.solve(s.b, x, x);
      if (!by_solver) Seira::deep_copy(s.b, x, 1.0);
    });
  };
  EXPECT_THAT(verdict(false),
              AllOf(HasSubstr("Seira: race on View \"solution\""), HasSubstr("run")));
  EXPECT_EQ(verdict(true), no_report);
}

}  // namespace Seira::Test
