// SPDX-License-Identifier: Apache-2.0
#include "route.hpp"

#include "butterfly.hpp"
#include "mpi_calls.hpp"

namespace Seira::Impl {

void Route::add(const Hop& hop) {
  if (hop.bytes == 0) return;
  Leg& leg = m_legs.emplace_back(Leg{hop});
  if (!m_persistent) return;
  const Bytes bytes(hop.bytes);
  note(hop.sends
           ? MPI_Send_init(hop.data, bytes.count, bytes.type, hop.peer, m_tag, m_comm, &leg.request)
           : MPI_Recv_init(hop.data, bytes.count, bytes.type, hop.peer, m_tag, m_comm,
                           &leg.request));
}

void Route::add_step(std::span<const Hop> hops) {
  for (const Hop& hop : hops) add(hop);
  if (!m_legs.empty()) m_legs.back().ends_step = true;
}

void Route::add_allreduce(int rank, int ranks, void* data, std::int64_t count, std::int64_t element,
                          Join join) {
  const std::vector<Swap> swaps = butterfly(rank, ranks, count, element);
  if (swaps.empty()) return;
  m_join = join;
  m_incoming = std::make_unique_for_overwrite<char[]>(count * element);
  m_legs.reserve(2 * swaps.size());
  for (const Swap& swap : swaps) {
    char* const own = static_cast<char*>(data) + swap.received.first * element;
    // The peer is waiting for the send, so that comes first.
    const Hop hops[] = {
        {true, swap.peer, static_cast<char*>(data) + swap.sent.first * element,
         swap.sent.count * element},
        {false, swap.peer, swap.merges ? m_incoming.get() : own, swap.received.count * element}};
    add_step(hops);
    if (!swap.merges) continue;
    Leg& last = m_legs.back();
    last.merged = own;
    last.merged_count = swap.received.count;
    last.peer_is_lower = swap.peer < rank;
  }
}

void Route::start() {
  m_next = m_end = 0;
  start_step();
}

void Route::start_step() {
  while (m_end < m_legs.size() && m_error == MPI_SUCCESS) {
    Leg& leg = m_legs[m_end++];
    const Hop& hop = leg.hop;
    if (m_persistent) {
      note(MPI_Start(&leg.request));
    } else {
      const Bytes bytes(hop.bytes);
      note(hop.sends
               ? MPI_Isend(hop.data, bytes.count, bytes.type, hop.peer, m_tag, m_comm, &leg.request)
               : MPI_Irecv(hop.data, bytes.count, bytes.type, hop.peer, m_tag, m_comm,
                           &leg.request));
    }
    if (leg.ends_step) return;
  }
}

bool Route::advance() {
  while (m_next < m_end && m_error == MPI_SUCCESS) {
    Leg& leg = m_legs[m_next];
    int complete = 0;
    note(MPI_Test(&leg.request, &complete, MPI_STATUS_IGNORE));
    if (complete == 0 && m_error == MPI_SUCCESS) return false;
    if (++m_next < m_end || m_error != MPI_SUCCESS) continue;
    if (leg.merged != nullptr) {
      m_join(leg.peer_is_lower ? m_incoming.get() : leg.merged,
             leg.peer_is_lower ? leg.merged : m_incoming.get(), leg.merged, leg.merged_count);
    }
    start_step();
  }
  return true;
}

void Route::free_requests() noexcept {
  for (std::size_t i = 0; i < m_legs.size(); ++i) {
    Leg& leg = m_legs[i];
    if (leg.request == MPI_REQUEST_NULL) continue;
    if (i >= m_next && i < m_end && !leg.hop.sends) MPI_Cancel(&leg.request);
    MPI_Request_free(&leg.request);
  }
  m_next = m_end = 0;
}

void Route::note(int code) {
  if (m_error == MPI_SUCCESS) m_error = code;
}

}  // namespace Seira::Impl
