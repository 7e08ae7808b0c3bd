// SPDX-License-Identifier: Apache-2.0
#pragma once

// The data and checks that Seira's scans and their peers share.

#include "benchmarks/timing.hpp"

namespace Seira::Perf {

/// Ones and minus ones whose running sums are small, and so exact in every type and order.
template <class T>
struct ScanData {
  Kokkos::View<T*> in;
  Kokkos::View<T*> out;

  explicit ScanData(std::int64_t size) : in("in", size), out("out", size) { fill(); }

  void fill() const {
    Kokkos::parallel_for(
        range(),
        KOKKOS_CLASS_LAMBDA(std::int64_t i) { in(i) = sum_through(i) - sum_through(i - 1); });
  }

  static KOKKOS_FUNCTION T sum_through(std::int64_t i) {
    const std::int64_t phase = (i + 1) % 200006;
    return static_cast<T>(phase < 100003 ? phase : 200006 - phase);
  }

  [[nodiscard]] auto range() const {
    return Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>>(
        0, static_cast<std::int64_t>(in.size()));
  }

  [[nodiscard]] bool scanned() const {
    std::int64_t wrong = 0;
    Kokkos::parallel_reduce(
        range(),
        KOKKOS_CLASS_LAMBDA(std::int64_t i, std::int64_t& count) {
          count += out(i) != sum_through(i);
        },
        wrong);
    return wrong == 0;
  }

  KOKKOS_FUNCTION void operator()(std::int64_t i, T& sum, bool final) const {
    sum += in(i);
    if (final) out(i) = sum;
  }
};

/// Times back-to-back calls of what `make(data)` returns, on 2^argument elements.
template <class T, class Make>
void time_scan(benchmark::State& state, const Make& make, bool check = true) {
  const ScanData<T> data(std::int64_t{1} << state.range(0));
  const int calls = state.range(0) > 24 ? 5 : 50;
  const auto scan = make(data);
  time_steps(state, calls, [&] {
    for (int i = 0; i < calls; ++i) scan();
  });
  require(state, !check || data.scanned());
}

/// 1 GiB of each type, and smaller arrays of `int`.
template <class T>
void scan_arguments(benchmark::internal::Benchmark* benchmark) {
  benchmark->Apply(manual_time)->Iterations(5)->ArgName("log2")->Arg(sizeof(T) == 4 ? 28 : 27);
  if (std::is_same_v<T, int>) benchmark->DenseRange(10, 24, 2);
}

}  // namespace Seira::Perf

#define SEIRA_SCAN_BENCHMARKS(function)                                            \
  BENCHMARK_TEMPLATE(function, int)->Apply(scan_arguments<int>);                   \
  BENCHMARK_TEMPLATE(function, float)->Apply(scan_arguments<float>);               \
  BENCHMARK_TEMPLATE(function, std::int64_t)->Apply(scan_arguments<std::int64_t>); \
  BENCHMARK_TEMPLATE(function, double)->Apply(scan_arguments<double>)
