// SPDX-License-Identifier: Apache-2.0
#include "conjugate_gradients.hpp"

int main(int argc, char** argv) {
  using namespace Example;
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const auto instance = Seira::make_instance("cg");
  const ConjugateGradients one_launch(instance, 100);
  const ConjugateGradients many_launches(instance, 100);
  one_launch.with_program(instance);
  many_launches.with_launches(instance);
  const int iterations = read(instance, one_launch.iterations).front();
  const double error = one_launch.error(instance);
  std::printf("%d iterations, residual %.1e\n", iterations, error);
  // The dot products are summed in another order, which can move the last iteration.
  return verdict(error < 1e-6 && many_launches.error(instance) < 1e-6 &&
                 std::abs(iterations - read(instance, many_launches.iterations).front()) <= 1);
}
