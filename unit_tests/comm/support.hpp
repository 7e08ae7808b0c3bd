// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira.hpp>
#include <Seira/comm.hpp>

#include "support/gate.hpp"
#include "support/test.hpp"

namespace Seira::Test {

/// All ranks in a ring, on a new instance.
template <class Exec>
struct Ring {
  explicit Ring(const CommunicatorOptions& options = {})
      : comm(instance, MPI_COMM_WORLD, options) {}

  /// `first`, `first + 1` and so on, which a slow kernel has yet to write.
  [[nodiscard]] Vector<Exec, int> late(int count, int first) const {
    const Vector<Exec, int> view = make_view<int*>(instance, "late", count);
    parallel_for(instance, "dawdle", 1, KOKKOS_LAMBDA(int) { dawdle(3000); });
    parallel_for(instance, "count", count, KOKKOS_LAMBDA(int i) { view(i) = first + i; });
    return view;
  }

  [[nodiscard]] Vector<Exec, int> zeros(int count) const {
    return make_view<int*>(instance, "zeros", count);
  }

  /// What a kernel sees in `view` once the instance has waited for the request.
  [[nodiscard]] std::vector<int> after(const Request& request,
                                       const Vector<Exec, int>& view) const {
    const Vector<Exec, int> seen = zeros(static_cast<int>(view.size()));
    instance.wait(request);
    parallel_for(instance, "consume", view.size(), KOKKOS_LAMBDA(int i) { seen(i) = view(i); });
    instance.fence();
    return to_vector(seen);
  }

  Instance<Exec> instance = make_instance<Exec>("ring");
  Communicator<Exec> comm;
  int rank = comm.rank();
  int size = comm.size();
  int next = (rank + 1) % size;
  int previous = (rank + size - 1) % size;
};

inline const std::vector<CommunicatorOptions> both_waits = {
    {}, {.device_wait = true, .timeout = std::chrono::seconds(10)}};

}  // namespace Seira::Test
