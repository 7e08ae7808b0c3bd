// SPDX-License-Identifier: Apache-2.0
#include "library.hpp"

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const auto exec =
      Kokkos::Experimental::partition_space(Kokkos::DefaultExecutionSpace(), std::vector{1})
          .front();
  const Holdings first = left(exec);
  const Holdings second = right(exec);
  const bool shared =
      first.wrapper == second.wrapper && second.pool_bytes == first.pool_bytes + 1024;
  return shared && Seira::Instance<>(exec) == first.wrapper ? 0 : 1;
}
