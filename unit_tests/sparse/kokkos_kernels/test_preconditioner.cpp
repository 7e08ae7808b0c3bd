// SPDX-License-Identifier: Apache-2.0
#include <KokkosSparse_CrsMatrix.hpp>
#include <Seira/sparse/kokkos_kernels.hpp>

#include "sparse/support.hpp"
#include "support/serial.hpp"

namespace Seira::Test {
namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using Matrix = KokkosSparse::CrsMatrix<double, int, Exec::device_type, void, int>;
using AnyPreconditioner = KokkosSparse::Experimental::Preconditioner<Matrix>;

Matrix crs_matrix(const Csr& host) {
  const DeviceCsr<Exec> a(host);
  return {"a",      host.rows(), host.rows(), static_cast<int>(a.values.size()),
          a.values, a.row_map,   a.entries};
}

TEST(CrsMatrix, ASolverTakesOneAndOutlivesIt) {
  const Csr host = random_matrix(500, 30, 1);
  const auto instance = make_instance<Exec>("solve");
  const TriangularSolver solver(instance, crs_matrix(host), Triangle::Upper);
  const std::vector<double> b = Perf::right_hand_side(host.rows());
  const auto x = to_view<Exec, double>("x", b);
  solver.solve(instance, x, x);
  instance.fence();
  std::vector<double> expected;
  Perf::serial_solve(host, false, false, b, expected);
  EXPECT_LE(error_against(x, expected), 1e-12);
}

struct Adapter : testing::Test {
  /// Also with alpha and beta, in place, and after the matrix's values have doubled.
  void expect_applies(AnyPreconditioner&& preconditioner, const char* mode,
                      std::vector<double> expected) {
    const auto x = to_view<Exec, double>("x", b);
    const auto y = to_view<Exec, double>("y", std::vector(b.size(), std::nan("")));
    preconditioner.apply(x, y, mode);
    EXPECT_LE(error_against(y, expected), 1e-12);

    std::vector<double> doubled = host.values;
    for (double& value : doubled) value *= 2;
    Kokkos::deep_copy(matrix.values, to_view<Exec, double>("doubled", doubled));
    preconditioner.compute();
    preconditioner.apply(x, x, mode, 6, -1);
    for (std::size_t i = 0; i < b.size(); ++i) expected[i] = 3 * expected[i] - b[i];
    EXPECT_LE(error_against(x, expected), 1e-12);
    EXPECT_THAT(error_of([&] { preconditioner.apply(x, y, "X"); }), HasSubstr("mode \"X\""));
  }

  Csr host = Perf::with_benchmark_values(Perf::grid_matrix(7, 12));
  Matrix matrix = crs_matrix(host);
  std::vector<double> b = Perf::right_hand_side(host.rows());
  Instance<Exec> instance = make_instance<Exec>("set-up");
};

TEST_F(Adapter, OfIlu0) {
  expect_applies(Preconditioner(matrix, Ilu0(instance, matrix)), "N",
                 Perf::apply_ilu0(Perf::serial_ilu0(host), b));
}

TEST_F(Adapter, OfATransposedSolve) {
  std::vector<double> expected;
  Perf::serial_solve(Perf::transposed(host), false, false, b, expected);
  expect_applies(Preconditioner(matrix, TriangularSolver(instance, matrix, Triangle::Lower)), "T",
                 expected);
}

TEST_F(Adapter, OfGaussSeidel) {
  std::vector<double> expected(b.size());
  for (int sweep = 0; sweep < 2; ++sweep) Perf::serial_sweep(host, false, 1.2, b, expected);
  expect_applies(Preconditioner(matrix, GaussSeidel(instance, matrix), {Sweep::Backward, 2, 1.2}),
                 "N", expected);
}

}  // namespace
}  // namespace Seira::Test
