// SPDX-License-Identifier: Apache-2.0
#include <bit>
#include <cmath>

#include <Seira/sparse/gauss_seidel.hpp>
#include <Seira/sparse/ilu0.hpp>

#include "sparse/support.hpp"
#include "support/gate.hpp"
#include "support/tools.hpp"

namespace Seira::Test {

SEIRA_SUITE(SolverMembers);
SEIRA_SUITE(Triangular);

template <class Exec, class Scalar, class Offset, class Index>
void expect_serial_answers(const Csr& matrix, double tolerance) {
  const auto instance = make_instance<Exec>("solve", {.threads = 4});
  const DeviceCsr<Exec, Scalar, Offset, Index> a(matrix);
  const std::vector<double> b = Perf::right_hand_side(matrix.rows());
  for (const Triangle triangle : {Triangle::Lower, Triangle::Upper}) {
    for (const Diagonal diagonal : {Diagonal::Stored, Diagonal::Unit}) {
      const TriangularSolver solver(instance, a.row_map, a.entries, a.values, triangle, diagonal);
      const Vector<Exec, Scalar> x("x", b.size());
      solver.solve(instance, to_view<Exec, Scalar>("b", b), x);
      instance.fence();
      std::vector<double> expected;
      Perf::serial_solve(matrix, triangle == Triangle::Lower, diagonal == Diagonal::Unit, b,
                         expected);
      EXPECT_LE(error_against(x, expected), tolerance) << matrix.rows() << " rows";
    }
  }
}

SEIRA_TEST(Triangular, RandomMatricesOfEveryType) {
  unsigned seed = 0;
  for (const auto& [rows, reach] :
       {std::pair{0, 1}, {1, 1}, {33, 4}, {3000, 2}, {3000, 90}, {20000, 20000}}) {
    const Csr matrix = random_matrix(rows, reach, ++seed);
    expect_serial_answers<Exec, double, int, int>(matrix, 1e-12);
    expect_serial_answers<Exec, float, std::size_t, std::int64_t>(matrix, 1e-4);
  }
  expect_serial_answers<Exec, double, std::uint16_t, std::uint8_t>(random_matrix(250, 9, 1), 1e-12);
  // Where there is a GPU, its compiler warns of this type.
  if constexpr (!on_gpu<Kokkos::DefaultExecutionSpace>)
    expect_serial_answers<Exec, long double, int, int>(random_matrix(250, 9, 1), 1e-12);
}

SEIRA_TEST(Triangular, GridsLargeEnoughForManyTeams) {
  for (const auto& [points, side] : {std::pair{5, 300}, {7, 64}, {27, 32}}) {
    Csr matrix = Perf::grid_matrix(points, side);
    for (double& value : matrix.values) value /= points;
    expect_serial_answers<Exec, double, int, int>(matrix, 1e-12);
  }
}

// A CPU cuts such rows where their level rises.
SEIRA_TEST(Triangular, LongRowsOnManyThreads) {
  Csr matrix;
  for (int row = 0; row < 6000; ++row) {
    const int first = row / 200 * 200;
    for (int column = first; column < first + 200; ++column)
      matrix.add(column, column == row ? 2 : 1.0 / (300 + column % 7));
    matrix.end_row();
  }
  expect_serial_answers<Exec, double, int, int>(matrix, 1e-12);
}

// A CPU sorts such rows, and has a loop for each short length, with and without pairs.
SEIRA_TEST(Triangular, WideLevelsWithRowsOfEveryLength) {
  constexpr int rows = 3000;
  constexpr int width = 100;
  for (const int spacing : {1, 3}) {
    Csr matrix;
    for (int row = 0; row < rows; ++row) {
      matrix.add(row, 2 + row % 3);
      // Only a run of rows with one length gets that length's loop.
      const int run = row / 20;
      const int length = run % spacing == 0 ? run * 7 % 20 : 0;
      const int level = row / width * width;
      for (int k = 0; k < length; ++k) {
        for (const int column :
             {level - 1 - (row + k) % width, level + width + (row + k) % width}) {
          if (column >= 0 && column < rows) matrix.add(column, 1.0 / (20 + k));
        }
      }
      matrix.end_row();
    }
    expect_serial_answers<Exec, double, int, int>(matrix, 1e-12);
  }
}

// A lone thread of a CPU keeps the order of a strip of long rows, and sorts the others.
SEIRA_TEST(Triangular, StretchesOfLongAndOfShortRows) {
  constexpr int rows = 6000;
  Csr matrix;
  for (int row = 0; row < rows; ++row) {
    matrix.add(row, 2 + row % 3);
    const int reach = row < rows / 4 ? 30 : row % 3;
    for (int column = std::max(row - reach, 0); column <= row + reach && column < rows; ++column) {
      if (column != row) matrix.add(column, 1.0 / (40 + column % 7));
    }
    matrix.end_row();
  }
  expect_serial_answers<Exec, double, int, int>(matrix, 1e-12);
}

template <class Exec>
struct Problem {
  explicit Problem(const Csr& host)
      : matrix(host),
        a(host),
        solver(instance, a.row_map, a.entries, a.values, Triangle::Lower),
        b(to_view<Exec, double>("b", Perf::right_hand_side(host.rows()))),
        x("x", host.rows()) {}

  [[nodiscard]] std::vector<double> solve() const {
    solver.solve(instance, b, x);
    instance.fence();
    return to_vector(x);
  }

  Instance<Exec> instance = make_instance<Exec>("solve", {.threads = 4});
  Csr matrix;
  DeviceCsr<Exec> a;
  TriangularSolver<Exec> solver;
  Vector<Exec, double> b;
  Vector<Exec, double> x;
};

SEIRA_TEST(Triangular, TheSameBitsOnEveryRunWithOneLaunchAtMost) {
  const Problem<Exec> problem(Perf::with_benchmark_values(Perf::grid_matrix(7, 48)));
  EXPECT_EQ(problem.solver.levels(), 3 * 47 + 1);
  const std::vector<double> first = problem.solve();
  for (int run = 0; run < 10; ++run) ASSERT_TRUE(same(problem.solve(), first));
  EXPECT_TRUE(same(Problem<Exec>(problem.matrix).solve(), first));
  const ToolEvents events =
      observe([&] { problem.solver.solve(problem.instance, problem.b, problem.x); });
  EXPECT_LE(events.kernels.size(), 1U);
  EXPECT_THAT(events.local_fences, IsEmpty());
  EXPECT_THAT(events.global_fences, IsEmpty());
}

SEIRA_TEST(Triangular, NewValuesTakeEffectAndBadOnesChangeNothing) {
  Problem<Exec> problem(random_matrix(2000, 50, 1));
  std::vector<double> halves = problem.solve();
  for (double& value : halves) value /= 2;
  std::vector<double> values = problem.matrix.values;
  for (double& value : values) value *= 2;
  problem.solver.update_values(problem.instance, to_view<Exec, double>("doubled", values));
  EXPECT_TRUE(same(problem.solve(), halves));

  const Vector<Exec, double> zeros("zeros", values.size());
  EXPECT_THAT(error_of([&] { problem.solver.update_values(problem.instance, zeros); }),
              HasSubstr("row 0 has a zero diagonal"));
  EXPECT_TRUE(same(problem.solve(), halves));
}

SEIRA_TEST(Triangular, BadMatricesNameTheirRow) {
  const auto refusal = [](const Csr& matrix) { return error_of([&] { Problem<Exec>{matrix}; }); };
  EXPECT_THAT(refusal(from_rows({{{0, 1}}, {{0, 1}}})), HasSubstr("row 1 is missing its diagonal"));
  EXPECT_THAT(refusal(from_rows({{{0, 1}}, {{1, 0}}})), HasSubstr("row 1 has a zero diagonal"));
  EXPECT_THAT(refusal(from_rows({{{0, 1}}, {{1, 2}, {1, -2}}})),
              HasSubstr("row 1 has a zero diagonal"));
  EXPECT_THAT(refusal(from_rows({{{0, 1}, {2, 1}}, {{1, 1}}})),
              HasSubstr("row 0 has column index 2"));
  EXPECT_THAT(refusal(from_rows({{{0, 1}}, {{-1, 1}, {1, 1}}})),
              HasSubstr("row 1 has column index -1"));
  EXPECT_THAT(refusal({{0, 1, 9}, {0, 1}, {1, 1}}), HasSubstr("row 1 has offsets 1 to 9"));
  EXPECT_THAT(refusal({{0, 1, 2}, {0, 1}, {1}}), HasSubstr("values has 1 elements"));
}

SEIRA_TEST(Triangular, NaNReachesOnlyTheDependentRows) {
  constexpr int side = 100;
  const Problem<Exec> problem(Perf::grid_matrix(5, side));
  Kokkos::deep_copy(Kokkos::subview(problem.b, 3), std::nan(""));
  const std::vector<double> x = problem.solve();
  for (int row = 0; row < side * side; ++row) ASSERT_EQ(std::isnan(x[row]), row % side >= 3) << row;
}

SEIRA_TEST(Triangular, DiagonalsWithoutAReciprocal) {
  const Problem<Exec> problem(from_rows({{{0, 0x1p-1060}}, {{1, 0x1.8p1023}}}));
  Kokkos::deep_copy(problem.b, to_view<Exec, double>("b", std::vector{0x1p-1059, 0x1.8p1023}));
  EXPECT_THAT(problem.solve(), ElementsAre(2.0, testing::DoubleEq(1.0)));
}

SEIRA_TEST(Triangular, StridedAndAliasedVectors) {
  const Problem<Exec> problem(random_matrix(3000, 40, 2));
  const std::vector<double> expected = problem.solve();
  const Kokkos::View<double**, Kokkos::LayoutRight, typename Exec::memory_space> both("both", 3000,
                                                                                      2);
  const auto left = Kokkos::subview(both, Kokkos::ALL, 0);
  const auto right = Kokkos::subview(both, Kokkos::ALL, 1);
  Kokkos::deep_copy(left, problem.b);
  problem.solver.solve(problem.instance, left, right);
  problem.solver.solve(problem.instance, left, left);
  for (const auto& column : {left, right}) {
    Kokkos::deep_copy(problem.x, column);
    EXPECT_TRUE(same(to_vector(problem.x), expected));
  }

  const Vector<Exec, double> longer("longer", 3001);
  EXPECT_THAT(error_of([&] { problem.solver.solve(problem.instance, longer, problem.x); }),
              HasSubstr("b has 3001 elements"));
  EXPECT_THAT(error_of([&] {
                problem.solver.solve(problem.instance, Kokkos::subview(longer, std::pair(0, 3000)),
                                     Kokkos::subview(longer, std::pair(1, 3001)));
              }),
              HasSubstr("overlaps"));
}

SEIRA_TEST(Triangular, ASolverThatMovesWaitsForItsOwnLastUseAlone) {
  Problem<Exec> problem(Perf::grid_matrix(7, 20));
  const auto first = make_instance<Exec>("first");
  const auto second = make_instance<Exec>("second");
  const auto solve_on = [&](const Instance<Exec>& instance) {
    problem.solver.solve(instance, problem.b, problem.x);
  };
  for (const auto& instance : {second, first}) solve_on(instance);
  Gate<Exec> gate;
  gate.hold(first);
  const ToolEvents events = observe([&] { solve_on(second); });
  EXPECT_THAT(events.allocations, IsEmpty());
  EXPECT_EQ(events.pool_blocks, 0U);
  second.fence();
  EXPECT_TRUE(gate.holding()) << "the solve waited for later work on the old instance";
  gate.open();
  first.fence();  // or the gate's kernel may miss the opening
  if (!on_gpu<Exec>) return;

  // A use that is itself behind the gate does hold the next one back.
  gate.hold(first);
  solve_on(first);
  solve_on(second);
  const Event solved = second.record();
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  EXPECT_FALSE(solved.ready());
  gate.open();
  fence();
}

SEIRA_TEST(Triangular, OneSolverOnSeveralInstancesAndAfterAMove) {
  Problem<Exec> problem(Perf::grid_matrix(7, 40));
  const std::vector<double> expected = problem.solve();
  const TriangularSolver<Exec> moved = std::move(problem.solver);
  EXPECT_THAT(error_of([&] { (void)problem.solve(); }), HasSubstr("moved from"));
  const std::vector answers{problem.x, Vector<Exec, double>("x", expected.size())};
  Kokkos::deep_copy(problem.x, 0);
  on_threads(2, [&](int thread) {
    const auto own = make_instance<Exec>("own");
    for (int run = 0; run < 10; ++run) moved.solve(own, problem.b, answers[thread]);
    own.fence();
  });
  for (const auto& x : answers) EXPECT_TRUE(same(to_vector(x), expected));
}

SEIRA_TEST(SolverMembers, AreEmptyAtFirstAndSharedByCopies) {
  struct Members {
    TriangularSolver<Exec> lower;
    GaussSeidel<Exec> smoother;
    Ilu0<Exec> factors;
  } members;
  const auto a = make_instance<Exec>("a");
  const auto x = to_view<Exec, double>("x", std::vector{8.0});
  const Vector<Exec, double> y("y", 1);
  for (const std::function<void()>& use : std::vector<std::function<void()>>{
           [&] { members.lower.solve(a, x, y); }, [&] { members.smoother.sweep(a, x, y); },
           [&] { (void)members.factors.apply_stage(x, y); },
           [&] { members.factors.update_values(a, x); }}) {
    EXPECT_THAT(error_of(use), HasSubstr("the solver is empty"));
  }
  const DeviceCsr<Exec> matrix(from_rows({{{0, 2}}}));
  members.lower = {a, matrix.row_map, matrix.entries, matrix.values, Triangle::Lower};
  Members copy = members;
  copy.lower.update_values(a, x);
  members.lower.solve(a, x, y);
  a.fence();
  EXPECT_THAT(to_vector(y), ElementsAre(1));
}

}  // namespace Seira::Test
