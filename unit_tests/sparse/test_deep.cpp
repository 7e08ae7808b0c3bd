// SPDX-License-Identifier: Apache-2.0
// Deep triangles, which a GPU solves by inverting their diagonal blocks.
#include <Seira/sparse/gauss_seidel.hpp>
#include <bit>
#include <cmath>

#include "sparse/support.hpp"
#include "support/serial.hpp"

namespace Seira::Test {

SEIRA_SUITE(DeepTriangles);

SEIRA_TEST(DeepTriangles, StayAccurateWhenNewValuesAreIllConditioned) {
  const auto instance = make_instance<Exec>("solve", {.threads = 4});
  const Csr bad = ill_conditioned_triangle(900);
  const Csr good = Perf::with_benchmark_values(bad);
  const DeviceCsr<Exec> a(good);
  TriangularSolver solver(instance, a.row_map, a.entries, a.values, Triangle::Lower);
  for (const Csr* const matrix : {&good, &bad, &good}) {
    solver.update_values(instance, to_view<Exec, double>("values", matrix->values));
    for (const Transpose transpose : {Transpose::No, Transpose::Yes}) {
      // With this b, x is small though the inverse is not, so that the inverse's terms cancel.
      const Csr used = transpose == Transpose::No ? *matrix : Perf::transposed(*matrix);
      const std::vector<double> b = product(used, Perf::right_hand_side(used.rows()));
      const auto x = to_view<Exec, double>("x", b);
      solver.solve(instance, x, x, transpose);
      EXPECT_LE(Perf::backward_error(used, b, to_vector(x)), 1e-14);
    }
  }
}

template <class Exec, class Scalar, class Bits>
void expect_nan_in_one_chain() {
  // Three chains that take turns, and never meet.
  constexpr int rows = 3000;
  constexpr int poisoned = 1000;
  Csr matrix;
  for (int row = 0; row < rows; ++row) {
    if (row >= 3) matrix.add(row - 3, -0.5);
    matrix.add(row, 1);
    matrix.end_row();
  }
  const auto instance = make_instance<Exec>("solve", {.threads = 4});
  const DeviceCsr<Exec, Scalar> a(matrix);
  const TriangularSolver solver(instance, a.row_map, a.entries, a.values, Triangle::Lower);
  // This NaN is what a GPU's kernel marks its empty cells with.
  std::vector<Scalar> b(rows, 1);
  b[poisoned] = std::bit_cast<Scalar>(~Bits{0});
  const auto x = to_view<Exec, Scalar>("x", b);
  solver.solve(instance, x, x);
  const std::vector<Scalar> solved = to_vector(x);
  for (int row = 0; row < rows; ++row)
    ASSERT_EQ(std::isnan(solved[row]), row >= poisoned && row % 3 == poisoned % 3) << row;
}

SEIRA_TEST(DeepTriangles, AnyNaNReachesOnlyTheDependentRows) {
  expect_nan_in_one_chain<Exec, double, std::uint64_t>();
  expect_nan_in_one_chain<Exec, float, std::uint32_t>();
}

SEIRA_TEST(DeepTriangles, KeepLessThanThreeTimesTheMatrixUnlessMoreIsFarFaster) {
  const auto instance = make_instance<Exec>("solve", {.threads = 4});
  for (const Csr& full : {Perf::grid_matrix(5, 300), band_matrix(2400, 300, -0.003)}) {
    const Csr matrix = Perf::triangle_of(full, true);
    const DeviceCsr<Exec> a(matrix);
    const Vector<Exec, double> x("x", matrix.rows());
    const std::size_t before = pool_stats<typename Exec::memory_space>().used_bytes;
    const TriangularSolver solver(instance, a.row_map, a.entries, a.values, Triangle::Lower);
    solver.solve(instance, x, x);
    // The pool rounds each array up, which the plan's choice does not count.
    const std::size_t own = 12 * matrix.values.size() + 4 * x.size();
    EXPECT_LE(pool_stats<typename Exec::memory_space>().used_bytes - before, 3 * own + own / 8);
  }
}

}  // namespace Seira::Test
