// SPDX-License-Identifier: Apache-2.0
// Solves A x = 1 for a Matrix Market file, or for a grid: once as one launch, and once by a loop on
// the host. The exit status is 1 if they differ, and 2 if the matrix does not suit the method.
#include "preconditioned_cg.hpp"

#include "support/matrix_market.hpp"
#include "support/serial.hpp"

int main(int argc, char** argv) try {
  using namespace Example;
  namespace Perf = Seira::Perf;
  const Kokkos::ScopeGuard kokkos(argc, argv);
  if (argc > 2) throw std::runtime_error("usage: example_preconditioned_cg [FILE.mtx | -]");
  const Perf::Csr matrix =
      argc > 1 ? Perf::read_real_square_matrix(argv[1]) : Perf::grid_matrix(7, 16);
  if (Perf::transposed(matrix) != matrix)
    throw std::runtime_error("conjugate gradients needs a symmetric matrix");

  const auto instance = Seira::make_instance("cg");
  const PreconditionedCg cg(instance, matrix);
  const int in_program = cg.with_program(instance);
  const std::vector<double> x = read(instance, cg.x());
  const double residual = Perf::relative_residual(matrix, std::vector<double>(x.size(), 1), x);
  const int in_loop = cg.with_launches(instance);
  const double difference = Perf::relative_error(x, read(instance, cg.x()));
  std::printf("%d iterations in one launch and %d in the host's loop\n", in_program, in_loop);
  std::printf("relative residual %.1e, and the answers differ by %.1e\n", residual, difference);
  if (!(residual < 1e-4))
    throw std::runtime_error(
        "no solution was found; the matrix and its ILU(0) must be positive definite");
  // The dot products are summed in another order, which can move the last iteration, and on an
  // ill-conditioned matrix by several percent.
  return verdict(difference < 1e-6 && std::abs(in_program - in_loop) <= 1 + in_loop / 10);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
