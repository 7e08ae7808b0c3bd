// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <benchmark/benchmark.h>

#include <Kokkos_Core.hpp>
#include <Seira/backend/device.hpp>
#include <cstdint>

namespace Seira::Perf {

using Exec = Kokkos::DefaultExecutionSpace;
inline constexpr bool on_gpu = !Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible;

/// All of a Kokkos team's level-0 scratch, with the hint to the compiler that Seira's blocks get.
template <class T, class Team>
KOKKOS_FORCEINLINE_FUNCTION T* scratch_of(const Team& team) {
  return static_cast<T*>(Impl::Device::in_scratch(team.team_shmem().get_shmem(0)));
}

/// Reports the time of one of an iteration's `steps` as the counter `step`.
inline void count_steps(benchmark::State& state, std::int64_t steps) {
  state.counters["step"] = {
      static_cast<double>(steps),
      benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert};
}

/// Times `work`, which makes `steps` steps, from one global fence to the next. The first call is
/// not timed.
template <class Work>
void time_steps(benchmark::State& state, std::int64_t steps, const Work& work) {
  work();
  for ([[maybe_unused]] auto iteration : state) {
    Kokkos::fence();
    const Kokkos::Timer timer;
    work();
    Kokkos::fence();
    state.SetIterationTime(timer.seconds());
  }
  count_steps(state, steps);
}

/// Marks the benchmark, and with it the program's exit status, as failed unless `right`.
void require(benchmark::State& state, bool right);

/// Runs the registered benchmarks, and returns the exit status. A quiet process reports nothing.
int run_benchmarks(int argc, char** argv, bool quiet = false);

inline void manual_time(benchmark::internal::Benchmark* benchmark) {
  benchmark->UseManualTime()->Unit(benchmark::kMicrosecond);
}

}  // namespace Seira::Perf
