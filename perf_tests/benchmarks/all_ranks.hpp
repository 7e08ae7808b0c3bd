// SPDX-License-Identifier: Apache-2.0
#pragma once

// What the benchmarks of communication share. All ranks make the same iterations, so the order of
// the benchmarks must not be random.

#include <mpi.h>

#include "benchmarks/timing.hpp"

namespace Seira::Perf {

struct Ring {
  int rank = 0;
  int size = 1;

  Ring() {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
  }
  [[nodiscard]] int next() const { return (rank + 1) % size; }
  [[nodiscard]] int previous() const { return (rank + size - 1) % size; }
};

/// The slowest rank's time for `steps` calls, and for all that they leave pending.
template <class Step>
double seconds_for(int steps, const Step& step) {
  Kokkos::fence();
  MPI_Barrier(MPI_COMM_WORLD);
  const Kokkos::Timer timer;
  for (int i = 0; i < steps; ++i) step();
  Kokkos::fence();
  double seconds = timer.seconds();
  MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return seconds;
}

/// Each call of `step` may stand for `each` steps.
template <class Step>
void time_on_all_ranks(benchmark::State& state, int steps, const Step& step, int each = 1) {
  seconds_for(steps, step);
  for ([[maybe_unused]] auto iteration : state) state.SetIterationTime(seconds_for(steps, step));
  count_steps(state, std::int64_t{steps} * each);
}

}  // namespace Seira::Perf
