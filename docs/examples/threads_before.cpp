// SPDX-License-Identifier: Apache-2.0
// A plain Kokkos program with several threads. Each needs a lock to share the instance, and each
// temporary View stalls every instance in the process when it is dropped.

#include <Kokkos_Core.hpp>
#include <cstdio>
#include <mutex>
#include <thread>
#include <vector>

using Exec = Kokkos::DefaultExecutionSpace;

double sum_of_multiples(const Exec& exec, std::mutex& mutex, const Kokkos::View<double*>& input,
                        double factor) {
  const std::lock_guard lock(mutex);
  const Kokkos::RangePolicy<Exec> range(exec, 0, input.size());
  const Kokkos::View<double*> scaled(Kokkos::view_alloc(exec, "scaled"), input.size());
  Kokkos::parallel_for("scale", range, KOKKOS_LAMBDA(int i) { scaled(i) = factor * input(i); });
  double sum = 0;
  Kokkos::parallel_reduce(
      "sum", range, KOKKOS_LAMBDA(int i, double& part) { part += scaled(i); }, sum);
  return sum;
}

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Exec loader;
  const Exec worker = Kokkos::Experimental::partition_space(loader, std::vector{1}).front();

  const Kokkos::View<double*> input(Kokkos::view_alloc(loader, "input"), 1000);
  Kokkos::deep_copy(loader, input, 1.0);
  loader.fence();  // the only way to order `worker` after `loader`

  std::mutex mutex;
  std::vector<double> sums(4);
  {
    std::vector<std::jthread> threads(4);
    for (int t = 0; t < 4; ++t) {
      threads[t] = std::jthread([&, t] { sums[t] = sum_of_multiples(worker, mutex, input, t); });
    }
  }
  std::printf("sums: %g %g %g %g\n", sums[0], sums[1], sums[2], sums[3]);
  return sums == std::vector<double>{0, 1000, 2000, 3000} ? 0 : 1;
}
