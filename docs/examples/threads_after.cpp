// SPDX-License-Identifier: Apache-2.0
// threads_before.cpp with Seira: no lock, no host fence between the instances, and temporaries that
// stall nothing.

#include <Seira.hpp>
#include <cstdio>
#include <thread>
#include <vector>

double sum_of_multiples(const Seira::Instance<>& instance, const Kokkos::View<double*>& input,
                        double factor) {
  const auto scaled = Seira::make_view<double*>(instance, "scaled", input.size());
  Seira::parallel_for(
      instance, "scale", input.size(), KOKKOS_LAMBDA(int i) { scaled(i) = factor * input(i); });
  double sum = 0;
  Seira::parallel_reduce(
      instance, "sum", input.size(), KOKKOS_LAMBDA(int i, double& part) { part += scaled(i); },
      sum);
  return sum;
}

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Seira::Instance<> loader;  // wraps Kokkos's default instance
  const auto worker = Seira::make_instance("worker");

  const auto input = Seira::make_view<double*>(loader, "input", 1000);
  Seira::deep_copy(loader, input, 1.0);
  worker.wait(loader.record());

  std::vector<double> sums(4);
  {
    std::vector<std::jthread> threads(4);
    for (int t = 0; t < 4; ++t) {
      threads[t] = std::jthread([&, t] { sums[t] = sum_of_multiples(worker, input, t); });
    }
  }
  std::printf("sums: %g %g %g %g\n", sums[0], sums[1], sums[2], sums[3]);
  return sums == std::vector<double>{0, 1000, 2000, 3000} ? 0 : 1;
}
