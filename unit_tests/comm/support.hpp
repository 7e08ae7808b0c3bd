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
  explicit Ring(const CommunicatorOptions& options = {}, MPI_Comm ranks = MPI_COMM_WORLD)
      : comm(instance, ranks, options) {}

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

/// Passes `out` on to the next rank's `in`.
template <class Exec>
struct Relay {
  Relay(const Ring<Exec>& ring, int count)
      : out(ring.late(count, ring.rank)), in(ring.zeros(count)), halo(ring.comm, "relay") {
    halo.add_send(out, ring.next);
    halo.add_receive(in, ring.previous);
  }

  Vector<Exec, int> out;
  Vector<Exec, int> in;
  Exchange<Exec> halo;
};

inline const std::vector<CommunicatorOptions> both_waits = {
    {}, {.device_wait = true, .timeout = std::chrono::seconds(10)}};

/// Where NCCL cannot serve, the second is MPI too, but one rank then sends to itself through it.
inline const std::vector<CommunicatorOptions> both_transports = {
    {}, {.transport = Transport::Nccl, .self_by_transport = true}};

}  // namespace Seira::Test
