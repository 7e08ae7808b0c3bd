// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira.hpp>
#include <Seira/comm.hpp>

#include "../common.hpp"

namespace Example {

using Communicator = Seira::Communicator<Exec>;

/// Part `index` of `parts` nearly equal ones of `total` cells.
struct Part {
  int begin;
  int size;

  Part(int total, int parts, int index)
      : begin(total * index / parts), size(total * (index + 1) / parts - begin) {}
};

/// Runs `agrees` on every rank, and returns an exit status.
template <std::predicate Check>
int run_on_ranks(int argc, char** argv, const Check& agrees) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  Kokkos::initialize(argc, argv);
  const int status = verdict(agrees());
  Kokkos::finalize();
  MPI_Finalize();
  return status;
}

}  // namespace Example
