// SPDX-License-Identifier: Apache-2.0
#include "jacobi.hpp"

int main(int argc, char** argv) {
  using namespace Example;
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const auto instance = Seira::make_instance("jacobi");
  const Jacobi one_launch(instance, 128);
  const Jacobi many_launches(instance, 128);
  one_launch.with_program(instance, 100);
  many_launches.with_launches(instance, 100);
  return verdict(read(instance, one_launch.even.from) == read(instance, many_launches.even.from));
}
