// SPDX-License-Identifier: Apache-2.0
#include "transport.hpp"

int main(int argc, char** argv) {
  using namespace Example;
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const auto instance = Seira::make_instance("transport");
  constexpr int side = 21, angles = 32, groups = 16;
  const Transport<4, groups> transport(instance, side, angles);
  transport.sweep(instance);
  const std::vector<double> source = read(instance, transport.upwind.source);
  return verdict(
      same_flux(read(instance, transport.upwind.flux), serial_flux(source, side, angles, groups)));
}
