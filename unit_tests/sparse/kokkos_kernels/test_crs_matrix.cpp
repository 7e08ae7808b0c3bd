// SPDX-License-Identifier: Apache-2.0
#include <KokkosSparse_CrsMatrix.hpp>

#include "sparse/support.hpp"

namespace Seira::Test {

namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using Matrix = KokkosSparse::CrsMatrix<double, int, Exec::device_type, void, int>;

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

}  // namespace

}  // namespace Seira::Test
