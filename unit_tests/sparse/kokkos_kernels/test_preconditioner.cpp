// SPDX-License-Identifier: Apache-2.0
#include <KokkosSparse_BsrMatrix.hpp>
#include <KokkosSparse_CrsMatrix.hpp>
#include <Seira/sparse/kokkos_kernels.hpp>

#include "solve/kokkos_kernels.hpp"
#include "sparse/support.hpp"
#include "support/patterns.hpp"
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

TEST_F(Adapter, InitializeAnalysesAgainWithTheSameOptions) {
  Preconditioner ilu(matrix, Ilu(instance, matrix, {1, Ordering::Multicolor}));
  const auto expect_factors_of = [&](const Csr& other) {
    const std::vector<double> rhs = Perf::right_hand_side(other.rows());
    const std::vector<int> order = Perf::colour_order(other);
    const Csr factors = Perf::serial_ilu0(Perf::with_fill(Perf::permuted(other, order), 1));
    const Vector<Exec, double> y("y", rhs.size());
    ilu.apply(to_view<Exec, double>("x", rhs), y);
    EXPECT_LE(error_against(
                  y, Perf::restored(Perf::apply_ilu0(factors, Perf::permuted(rhs, order)), order)),
              1e-12);
  };
  std::vector<int> shuffled = counting(host.rows(), 0);
  std::ranges::reverse(shuffled.begin() + 100, shuffled.end());
  const Csr changed = Perf::permuted(host, shuffled);
  const DeviceCsr<Exec> arrays(changed);
  const auto* const row_map = matrix.graph.row_map.data();
  Kokkos::deep_copy(Vector<Exec, int>(const_cast<int*>(row_map), host.rows() + 1), arrays.row_map);
  Kokkos::deep_copy(matrix.graph.entries, arrays.entries);
  Kokkos::deep_copy(matrix.values, 0);
  ilu.initialize();
  EXPECT_FALSE(ilu.isComputed());
  Kokkos::deep_copy(matrix.values, arrays.values);
  ilu.compute();
  EXPECT_TRUE(ilu.isComputed());
  expect_factors_of(changed);

  ilu.initialize(crs_matrix(Perf::grid_matrix(5, 9)));
  expect_factors_of(Perf::grid_matrix(5, 9));
}

TEST(BsrMatrix, WithGhostColumnsServesEverySolver) {
  using Blocks = KokkosSparse::Experimental::BsrMatrix<double, int, Exec::device_type, void, int>;
  // [2 1 | 9 9]
  // [0 4 | 9 9], whose second block is a ghost.
  const DeviceCsr<Exec> a({{0, 2}, {0, 1}, {2, 1, 0, 4, 9, 9, 9, 9}});
  const Blocks matrix("a", 1, 2, 2, a.values, a.row_map, a.entries, 2);
  const Instance<Exec> instance;
  const auto expect_solves = [&](auto&& preconditioner) {
    const Vector<Exec, double> y("y", 2);
    preconditioner.apply(to_view<Exec, double>("x", std::vector{4, 8}), y);
    EXPECT_THAT(to_vector(y), ElementsAre(1, 2));
  };
  expect_solves(Preconditioner(matrix, TriangularSolver(instance, matrix, Triangle::Upper)));
  expect_solves(Preconditioner(matrix, GaussSeidel(instance, matrix)));
  expect_solves(Preconditioner(matrix, Ilu(instance, matrix, {.fill_level = 1})));
}

TEST(Fill, IsThatOfKokkosKernels) {
  const Csr host = canonical(random_matrix(300, 12, 4));
  const DeviceCsr<Exec> a(host);
  for (const int level : {1, 2, 4}) {
    const std::size_t room = 300 * 300;
    Perf::Handle handle;
    handle.create_spiluk_handle(KokkosSparse::Experimental::SPILUKAlgorithm::SEQLVLSCHD_TP1,
                                host.rows(), room, room);
    Vector<Exec, int> maps[] = {Vector<Exec, int>("L", 301), Vector<Exec, int>("U", 301)};
    Vector<Exec, int> entries[] = {Vector<Exec, int>("L", room), Vector<Exec, int>("U", room)};
    Perf::spiluk_symbolic(&handle, level, a.row_map, a.entries, maps[0], entries[0], maps[1],
                          entries[1]);
    const auto* const symbolic = handle.get_spiluk_handle();
    EXPECT_EQ(
        Ilu(Instance<Exec>(), a.row_map, a.entries, a.values, {.fill_level = level}).entries(),
        symbolic->get_nnzL() + symbolic->get_nnzU() - host.rows());
  }
}

}  // namespace
}  // namespace Seira::Test
