// SPDX-License-Identifier: Apache-2.0
// Solves A x = 1 for a Matrix Market file, or for a grid, with Kokkos Kernels' GMRES and Seira's
// ILU(0).
#include <KokkosKernels_Handle.hpp>
#include <KokkosSparse_CrsMatrix.hpp>
#include <KokkosSparse_gmres.hpp>
#include <Seira/sparse/kokkos_kernels.hpp>
#include <cstdio>

#include "support/matrix_market.hpp"
#include "support/serial.hpp"
#include "support/views.hpp"

namespace {

namespace Perf = Seira::Perf;
using Exec = Kokkos::DefaultExecutionSpace;
using Memory = Exec::memory_space;
using Matrix = KokkosSparse::CrsMatrix<double, int, Exec::device_type, void, int>;
using Vector = Kokkos::View<double*, Memory>;

int solve(Matrix& matrix, Vector& b, Vector& x) {
  KokkosKernels::Experimental::KokkosKernelsHandle<int, int, double, Exec, Memory, Memory> handle;
  handle.create_gmres_handle(50, 1e-8);
  Seira::Preconditioner ilu(matrix, Seira::Ilu0(Seira::Instance<Exec>(), matrix));
  KokkosSparse::Experimental::gmres(&handle, matrix, b, x, &ilu);
  return handle.get_gmres_handle()->get_num_iters();
}

}  // namespace

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Perf::Csr host =
      argc > 1 ? Perf::read_real_square_matrix(argv[1]) : Perf::grid_matrix(7, 16);
  Matrix matrix("A", host.rows(), host.rows(), static_cast<int>(host.values.size()),
                Perf::to_view<Exec, double>("values", host.values),
                Perf::to_view<Exec, int>("row_map", host.row_map),
                Perf::to_view<Exec, int>("entries", host.entries));
  const std::vector<double> ones(host.rows(), 1);
  Vector b = Perf::to_view<Exec, double>("b", ones);
  Vector x("x", host.rows());
  const int iterations = solve(matrix, b, x);
  const double residual = Perf::relative_residual(host, ones, Perf::to_vector(x));
  std::printf("%d iterations, relative residual %.1e\n", iterations, residual);
  return residual < 2e-8 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
