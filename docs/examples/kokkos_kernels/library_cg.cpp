// SPDX-License-Identifier: Apache-2.0
// Kokkos Kernels' calls and Seira's ILU(0) as one prepared program.
#include "library_cg.hpp"

#include <Seira/sparse/ilu0.hpp>

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const auto a = Seira::make_instance("cg");
  const Example::ConjugateGradients problem(a, 60);
  Example::LibraryCg cg{problem};
  cg.z = Seira::make_view<double*>(a, "z", problem.rows);
  const Seira::Ilu0 ilu(a, cg.a);
  cg.warm_up(a);

  const Seira::Prepared solve = Seira::prepare(a, "cg", cg.program(ilu.apply_stage(cg.g, cg.z)));
  bool right = true;
  for (int round = 0; round < 2; ++round) {
    solve.run();
    std::printf("%d iterations\n", Example::read(a, problem.iterations).front());
    right = right && problem.error(a) < 1e-5;
  }
  return Example::verdict(right);
}
