// SPDX-License-Identifier: Apache-2.0
#include <Seira/sparse/gauss_seidel.hpp>
#include <Seira/sparse/ilu0.hpp>
#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "sparse/support.hpp"
#include "support/patterns.hpp"
#include "support/serial.hpp"
#include "support/tools.hpp"

namespace Seira::Test {

SEIRA_SUITE(Preconditioners);

/// The random ones have unsymmetric patterns, unsorted rows, duplicates and long rows.
inline std::vector<Csr> sample_matrices() {
  return {Csr(),
          random_matrix(1, 1, 1),
          random_matrix(40, 6, 2),
          random_matrix(3000, 2, 3),
          random_matrix(4000, 4000, 4),
          canonical(random_matrix(1500, 60, 5)),
          Perf::grid_matrix(5, 90),
          band_matrix(1500, 40, -0.02),
          Perf::shaped_matrix("chain", 5000),
          Perf::shaped_matrix("arrow", 30000),
          Perf::with_benchmark_values(Perf::grid_matrix(27, 26))};
}

SEIRA_TEST(Preconditioners, SweepsFollowTheSerialOrder) {
  const auto instance = make_instance<Exec>("sweep", {.threads = 4});
  for (const Csr& matrix : sample_matrices()) {
    const DeviceCsr<Exec> a(matrix);
    const GaussSeidel solver(instance, a.row_map, a.entries, a.values);
    const std::vector<double> b = Perf::right_hand_side(matrix.rows());
    for (const SweepOptions options : {SweepOptions{},
                                       {Sweep::Backward, 3, 1.3},
                                       {Sweep::Symmetric, 2, 0.7},
                                       {Sweep::Symmetric, 1, 1, true},
                                       {Sweep::Symmetric, 3, 1.2, true},
                                       {Sweep::Backward, 2, 1, true},
                                       {Sweep::Forward, 2, 1.1, true},
                                       {Sweep::Forward, 0}}) {
      std::vector<double> expected(b.size(), options.from_zero ? 0 : 3);
      const auto x =
          to_view<Exec, double>("x", std::vector(b.size(), options.from_zero ? std::nan("") : 3));
      solver.sweep(instance, to_view<Exec, double>("b", b), x, options);
      serial_sweeps(matrix, options, b, expected);
      EXPECT_LE(error_against(x, expected), 1e-12)
          << matrix.rows() << " rows, omega " << options.omega;
    }
  }
}

SEIRA_TEST(Preconditioners, SweepsConvergeInTheSerialCountInOneLaunch) {
  const Csr matrix = Perf::grid_matrix(5, 40);
  const std::vector<double> b = Perf::right_hand_side(matrix.rows());
  SweepOptions options{.sweeps = 0, .omega = 1.8, .from_zero = true};
  for (std::vector<double> x(b.size()); Perf::relative_residual(matrix, b, x) > 1e-6;
       ++options.sweeps) {
    Perf::serial_sweep(matrix, true, options.omega, b, x);
  }
  const auto instance = make_instance<Exec>("sweep", {.threads = 4});
  const DeviceCsr<Exec> a(matrix);
  const GaussSeidel solver(instance, a.row_map, a.entries, a.values);
  const auto rhs = to_view<Exec, double>("b", b);
  const Vector<Exec, double> x("x", b.size());
  EXPECT_EQ(observe([&] { solver.sweep(instance, rhs, x, options); }).kernels.size(), 1U);
  const std::vector<double> converged = to_vector(x);
  EXPECT_LE(Perf::relative_residual(matrix, b, converged), 1e-6);
  --options.sweeps;
  solver.sweep(instance, rhs, x, options);
  EXPECT_GT(Perf::relative_residual(matrix, b, to_vector(x)), 1e-6);
  solver.sweep(instance, rhs, x, {.omega = options.omega});
  EXPECT_TRUE(same(to_vector(x), converged));
}

SEIRA_TEST(Preconditioners, Ilu0AndItsTransposeMatchTheSerialFactors) {
  const auto instance = make_instance<Exec>("factor", {.threads = 4});
  for (const Csr& matrix : sample_matrices()) {
    const DeviceCsr<Exec> a(matrix);
    const Ilu0 ilu(instance, a.row_map, a.entries, a.values);
    const std::vector<double> b = Perf::right_hand_side(matrix.rows());
    const auto x = to_view<Exec, double>("x", b);
    ilu.apply(instance, x, x);
    EXPECT_LE(error_against(x, Perf::apply_ilu0(Perf::serial_ilu0(canonical(matrix)), b)), 1e-12)
        << matrix.rows() << " rows";

    ilu.apply(instance, to_view<Exec, double>("b", b), x, Transpose::Yes);
    const Csr flipped = Perf::transposed(canonical(matrix));
    EXPECT_LE(error_against(x, Perf::apply_ilu0(Perf::serial_ilu0(flipped), b)), 1e-12)
        << matrix.rows() << " rows";
  }
}

// A CPU finds a row's columns by a hash, which must cope with two columns that share a slot, and
// with rows too long for it.
SEIRA_TEST(Preconditioners, Ilu0OfDenseBlocksWhoseRowsAreScattered) {
  constexpr int rows = 40000;
  std::vector<int> order(rows);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, std::mt19937(7));
  std::vector<std::vector<std::pair<int, double>>> entries(rows);
  for (int row = 0; row < rows; ++row) entries[row] = {{row, 2}};
  auto first = order.begin();
  for (const int size : {11, 12, 40, 100, 150, 200, 256, 257, 300}) {
    const std::span block(std::exchange(first, first + size), size);
    for (const int row : block) {
      for (const int column : block) entries[row].emplace_back(column, 1.0 / (size + column % 7));
    }
  }
  const Csr matrix = canonical(from_rows(entries));
  const auto instance = make_instance<Exec>("factor", {.threads = 4});
  const DeviceCsr<Exec> a(matrix);
  const std::vector<double> b = Perf::right_hand_side(rows);
  const auto x = to_view<Exec, double>("x", b);
  const Ilu0 ilu(instance, a.row_map, a.entries, a.values);
  ilu.apply(instance, x, x);
  EXPECT_LE(error_against(x, Perf::apply_ilu0(Perf::serial_ilu0(matrix), b)), 1e-12);
}

SEIRA_TEST(Preconditioners, NewValuesNeedNoNewAnalysisAndBadOnesChangeNothing) {
  const auto instance = make_instance<Exec>("factor");
  Csr matrix = random_matrix(900, 40, 6);
  const DeviceCsr<Exec> a(matrix);
  Ilu0 ilu(instance, a.row_map, a.entries, a.values);
  GaussSeidel sweeps(instance, a.row_map, a.entries, a.values);
  const auto b = to_view<Exec, double>("b", Perf::right_hand_side(matrix.rows()));
  const auto answers = [&](double scale) {
    const Kokkos::View<double**, Kokkos::LayoutLeft, typename Exec::memory_space> x(
        "x", matrix.rows(), 2);
    ilu.apply(instance, b, Kokkos::subview(x, Kokkos::ALL, 0));
    sweeps.sweep(instance, b, Kokkos::subview(x, Kokkos::ALL, 1), {.direction = Sweep::Symmetric});
    std::vector<double> both = to_vector(x);
    for (double& value : both) value *= scale;
    return both;
  };
  const std::vector<double> halves = answers(0.5);
  for (double& value : matrix.values) value *= 2;
  const auto doubled = to_view<Exec, double>("doubled", matrix.values);
  const auto kernels = observe([&] { ilu.update_values(instance, doubled); }).kernels;
  EXPECT_LE(std::ranges::count(kernels, "Seira::Ilu::factorise"), 1);
  EXPECT_THAT(kernels, testing::Not(testing::Contains(HasSubstr("find_levels"))));
  sweeps.update_values(instance, doubled);
  EXPECT_TRUE(same(answers(1), halves));

  const Vector<Exec, double> zeros("zeros", matrix.values.size());
  EXPECT_THAT(error_of([&] { ilu.update_values(instance, zeros); }),
              HasSubstr("row 0 has a zero pivot"));
  EXPECT_THAT(error_of([&] { sweeps.update_values(instance, zeros); }),
              HasSubstr("row 0 has a zero diagonal"));
  EXPECT_TRUE(same(answers(1), halves));
}

SEIRA_TEST(Preconditioners, BadMatricesAndZeroPivotsNameTheirRow) {
  const auto instance = make_instance<Exec>("refuse");
  const auto refusals = [&](const Csr& matrix) {
    const DeviceCsr<Exec> a(matrix);
    return std::vector{error_of([&] { Ilu0(instance, a.row_map, a.entries, a.values); }),
                       error_of([&] { GaussSeidel(instance, a.row_map, a.entries, a.values); })};
  };
  EXPECT_THAT(
      refusals(from_rows({{{0, 1}, {0, 1}}, {{0, 1}}})),
      ElementsAre(HasSubstr("row 1 has a zero pivot"), HasSubstr("row 1 is missing its diagonal")));
  EXPECT_THAT(refusals(from_rows({{{0, 1}}, {{1, 1}, {-7, 1}}})),
              Each(HasSubstr("row 1 has column index -7")));
  EXPECT_THAT(refusals({{0, 2, 1}, {0, 1}, {1, 1}}), Each(HasSubstr("row 1 has offsets 2 to 1")));

  // A chain whose pivots are all 1, until that of row 5 cancels; its diagonal is not zero.
  Csr chain;
  for (int row = 0; row < 9; ++row) {
    if (row > 0) chain.add(row - 1, 1);
    chain.add(row, row == 0 || row == 5 ? 1 : 2);
    if (row < 8) chain.add(row + 1, 1);
    chain.end_row();
  }
  EXPECT_THAT(refusals(chain),
              ElementsAre(HasSubstr("row 5 has a zero pivot"), "nothing was thrown"));
  EXPECT_THAT(refusals(from_rows({{{0, 49}, {1, 49}}, {{0, 49}, {1, 49}}})).front(),
              HasSubstr("row 1 has a zero pivot"));
  EXPECT_THAT(refusals(from_rows({{{0, 1}, {1, 1}}, {{0, 1}, {1, 0}}})),
              ElementsAre("nothing was thrown", HasSubstr("row 1 has a zero diagonal")));
}

SEIRA_TEST(Preconditioners, BadSweepsAreRefused) {
  const auto instance = make_instance<Exec>("refuse");
  const DeviceCsr<Exec> a(Perf::grid_matrix(5, 3));
  const GaussSeidel solver(instance, a.row_map, a.entries, a.values);
  const Vector<Exec, double> b("b", 9);
  const Vector<Exec, double> x("x", 9);
  const auto refusal = [&](const SweepOptions& options) {
    return error_of([&] { solver.sweep(instance, b, x, options); });
  };
  for (const double omega : {0.0, 2.0, std::nan("")})
    EXPECT_THAT(refusal({.omega = omega}), HasSubstr("omega is"));
  EXPECT_THAT(refusal({.sweeps = -1}), HasSubstr("cannot do -1 sweeps"));
  EXPECT_THAT(refusal({.sweeps = 0x7FFFFFFF}), HasSubstr("at most"));
  EXPECT_THAT(error_of([&] { solver.sweep(instance, x, x); }), HasSubstr("x overlaps b"));
}

}  // namespace Seira::Test
