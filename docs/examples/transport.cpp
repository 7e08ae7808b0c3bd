// SPDX-License-Identifier: Apache-2.0
#include "transport.hpp"

int main(int argc, char** argv) {
  using namespace Example;
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const auto instance = Seira::make_instance("transport");
  const Transport transport(instance, 61);
  transport.sweep(instance, 8);
  return verdict(transport.matches_serial_sweep(instance));
}
