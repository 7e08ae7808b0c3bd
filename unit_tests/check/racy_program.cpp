// SPDX-License-Identifier: Apache-2.0
// The same possible race three times, a definite one, and then an event and a fence, under labels
// that need escaping. The first View is made before Seira's first call, and the second after it.
#include <Seira/instance/deep_copy.hpp>
#include <cstdio>

namespace {

void race(const Seira::Instance<>& a, const Seira::Instance<>& b, const Kokkos::View<int*>& view) {
  for (int round = 1; round <= 3; ++round) {
    Seira::deep_copy(a, view, -round, "reset");
    Seira::parallel_for(b, "add", view.size(), KOKKOS_LAMBDA(int i) { view(i) += 9; });
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Kokkos::View<int*> early("early", 10);
  const auto a = Seira::make_instance("first");
  const auto b = Seira::make_instance("\"second\"\n\\ \xC3\xA9 \xFF");
  const Kokkos::View<int*> late("late", 10);
  race(a, b, early);
  race(a, b, late);
  const Kokkos::View<int*> other("other", 10);
  Seira::deep_copy(a, other, 1, "one");
  Seira::deep_copy(b, other, 2, "two");
  b.wait(a.record());
  b.fence("done");
  return 0;
} catch (const Seira::Error& error) {
  std::fprintf(stderr, "thrown: %s\n", error.what());
  return 3;
}
