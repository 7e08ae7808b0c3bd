// SPDX-License-Identifier: Apache-2.0
#include "benchmarks/scan.hpp"

#include <Seira/algorithms/parallel_scan.hpp>

namespace Seira::Perf {

namespace {

template <class T>
void scan_seira(benchmark::State& state) {
  const Instance<Exec> instance;
  time_scan<T>(state, [&](const auto& data) {
    return [&] { Seira::inclusive_scan(instance, data.in, data.out); };
  });
}
SEIRA_SCAN_BENCHMARKS(scan_seira);

template <class T>
void functor_seira(benchmark::State& state) {
  const Instance<Exec> instance;
  time_scan<T>(state, [&](const auto& data) {
    return [&] { Seira::parallel_scan(instance, "scan", data.range(), data); };
  });
}
SEIRA_SCAN_BENCHMARKS(functor_seira);

template <class T>
void functor_kokkos(benchmark::State& state) {
  time_scan<T>(state, [](const auto& data) {
    return [&] { Kokkos::parallel_scan("scan", data.range(), data); };
  });
}
SEIRA_SCAN_BENCHMARKS(functor_kokkos);

void plain_copy(benchmark::State& state) {
  time_scan<double>(
      state, [](const auto& data) { return [&] { Kokkos::deep_copy(Exec(), data.out, data.in); }; },
      false);
}
BENCHMARK(plain_copy)->Apply(scan_arguments<double>);

}  // namespace

}  // namespace Seira::Perf
