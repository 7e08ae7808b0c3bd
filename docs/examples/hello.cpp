// SPDX-License-Identifier: Apache-2.0
// The README's example.
#include <Seira.hpp>
#include "common.hpp"

namespace {

bool counts_up(int n) {
  using Exec = Kokkos::DefaultExecutionSpace;
  auto a = Seira::make_instance<Exec>("compute");
  auto v = Seira::make_view<int*>(a, "v", n);  // a plain Kokkos::View
  const auto link = KOKKOS_LAMBDA(const Seira::OrderedMember<Exec>& block) {
    const auto i = block.index();
    if (i > 0 && !block.wait(i - 1)) return;  // safe however few blocks are resident
    v(i) = (i > 0 ? v(i - 1) : 0) + 1;
  };
  Seira::parallel_for(a, "chain", Seira::OrderedPolicy<Exec>(n, 1), link);
  a.fence();  // waits for this instance alone
  return Example::read(a, v).back() == n;
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  return Example::verdict(counts_up(10000));
}
