// SPDX-License-Identifier: Apache-2.0
#include "collective.hpp"

#include <cstring>
#include <numeric>

#include "mpi_calls.hpp"

namespace Seira::Impl {

Agreement agreement_on(const Job& job, int rank) {
  const std::int64_t reduction =
      static_cast<int>(job.reduction) + 4 * static_cast<int>(job.number) + 32 * job.in.element;
  Agreement own{job.kind + 8 * (job.kind == Job::Allreduce ? reduction : std::int64_t{job.from}),
                job.received.empty() ? std::max(job.in.bytes(), job.out.bytes()) : 0};
  std::uint64_t all_parts = 0;
  for (int peer = 0; peer < std::ssize(job.received); ++peer) {
    const std::int64_t bytes = job.received[peer] * job.out.element;
    if (job.kind == Job::Allgatherv) {
      all_parts += digest({peer, bytes});
    } else {
      own.balance +=
          digest({rank, peer, job.sent[peer] * job.in.element}) - digest({peer, rank, bytes});
    }
  }
  if (job.kind == Job::Allgatherv) own.size = static_cast<std::int64_t>(all_parts);
  return own;
}

std::string disagreement(const Agreement& joined, Job::Kind kind) {
  if (joined.kind.differs())
    return "the ranks differ in the collective that they call, or in its root, operator or type; "
           "planning an exchange or a stage is a collective too";
  if (joined.balance != 0)
    return "a count that one rank sends is not the count that its receiver expects; an alltoall of "
           "the sent counts gives the received ones";
  if (!joined.size.differs()) return "";
  if (kind == Job::Allgatherv) return "the ranks differ in the counts that they pass";
  return "the ranks' Views differ in size, from " + std::to_string(joined.size.least) + " to " +
         std::to_string(joined.size.most) + " bytes";
}

Collective::Collective(const Connection& connection, const Job& job, void* in, void* out)
    : m_connection(connection), m_job(job), m_in(in), m_out(out) {
  m_comparing = connection.checks_collectives || job.kind == Job::Barrier;
  if (!m_comparing) {
    start();
    return;
  }
  m_agreement = agreement_on(job, connection.facts.rank);
  m_route.emplace(connection.sized_comm, Connection::collective_tag, false);
  m_route->add_allreduce(connection.facts.rank, connection.facts.size, &m_agreement, 1,
                         sizeof(Agreement), Agreement::join);
  m_route->start();
}

bool Collective::advance() {
  while (m_route) {
    if (!m_route->advance()) return false;
    note(m_route->error());
    // After a failure MPI may still use the route's memory.
    if (!m_error.empty()) return true;
    m_route.reset();
    if (!std::exchange(m_comparing, false)) break;
    m_error = disagreement(m_agreement, m_job.kind);
    if (m_error.empty()) start();
  }
  if (m_requests.empty()) return true;
  int complete = 0;
  note(MPI_Testall(static_cast<int>(m_requests.size()), m_requests.data(), &complete,
                   MPI_STATUSES_IGNORE));
  return complete != 0 || !m_error.empty();
}

void Collective::abandon() noexcept {
  if (m_route) m_route->free_requests();
}

void Collective::start() {
  const ConnectionFacts& facts = m_connection.facts;
  const auto next = [&] { return &m_requests.emplace_back(MPI_REQUEST_NULL); };
  if (!m_job.received.empty()) return start_uneven();
  const std::int64_t bytes = std::max(m_job.in.bytes(), m_job.out.bytes());
  if (bytes == 0) return;
  if (m_job.kind == Job::Allreduce) {
    std::memmove(m_out, m_in, bytes);
    m_route.emplace(m_connection.sized_comm, Connection::collective_tag, false);
    m_route->add_allreduce(facts.rank, facts.size, m_out, m_job.in.count, m_job.in.element,
                           m_job.join);
    m_route->start();
  } else if (m_job.kind == Job::Broadcast) {
    char* const data = static_cast<char*>(facts.rank == m_job.from ? m_in : m_out);
    for (std::int64_t at = 0; at < bytes; at += Bytes::most_at_once) {
      note(MPI_Ibcast(data + at, static_cast<int>(std::min(Bytes::most_at_once, bytes - at)),
                      MPI_BYTE, m_job.from, m_connection.comm, next()));
    }
  } else {
    const Bytes part(bytes / facts.size);
    note((m_job.kind == Job::Allgather ? MPI_Iallgather : MPI_Ialltoall)(
        m_in, part.count, part.type, m_out, part.count, part.type, m_connection.comm, next()));
  }
}

void Collective::start_uneven() {
  const std::size_t ranks = m_job.received.size();
  m_parts.resize(4 * ranks);
  // Returns the counts, which the offsets follow.
  const auto lay_out = [&](const std::vector<std::int64_t>& counts, std::size_t first) {
    int* const own = m_parts.data() + first;
    std::ranges::transform(counts, own, [](std::int64_t count) { return static_cast<int>(count); });
    std::exclusive_scan(own, own + ranks, own + ranks, 0);
    return own;
  };
  const int* const received = lay_out(m_job.received, 0);
  const int* const sent = lay_out(m_job.sent, 2 * ranks);
  // An empty View may have no address, and MPICH takes two null pointers for the same buffer.
  const void* const in = m_job.in.count > 0 ? m_in : sent;
  void* const out = m_job.out.count > 0 ? m_out : m_parts.data();

  MPI_Datatype element = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(static_cast<int>(m_job.out.element), MPI_BYTE, &element);
  MPI_Type_commit(&element);
  MPI_Request* const request = &m_requests.emplace_back(MPI_REQUEST_NULL);
  note(m_job.kind == Job::Allgatherv
           ? MPI_Iallgatherv(in, static_cast<int>(m_job.in.count), element, out, received,
                             received + ranks, element, m_connection.comm, request)
           : MPI_Ialltoallv(in, sent, sent + ranks, element, out, received, received + ranks,
                            element, m_connection.comm, request));
  MPI_Type_free(&element);
}

void Collective::note(int code) {
  if (code != MPI_SUCCESS && m_error.empty()) m_error = mpi_error_text(code);
}

}  // namespace Seira::Impl
