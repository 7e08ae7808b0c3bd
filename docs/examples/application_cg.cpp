// SPDX-License-Identifier: Apache-2.0

#include "application_cg.hpp"

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const auto instance = Seira::make_instance<Example::Exec>("cg");
  const Example::Application::Solver solver(instance, 10);
  solver.with_launches(instance);
  const int plain = solver.iterations(instance);
  solver.with_program(instance);
  const int fused = solver.iterations(instance);
  std::printf("%d iterations as launches, and %d as a program\n", plain, fused);
  return Example::verdict(std::abs(fused - plain) <= 1 && solver.error(instance) < 1e-9);
}
