// SPDX-License-Identifier: Apache-2.0
#pragma once

// What a `Communicator` hands on to the compiled part of Seira.

#include <Seira/comm/impl/job.hpp>
#include <Seira/comm/request.hpp>

#include <memory>

namespace Seira::Impl {

class Connection;

/// What a communicator knows once it is made.
struct ConnectionFacts {
  int rank = 0;
  int size = 1;
  Transport transport = Transport::Mpi;
  bool blocking = false;
  bool gpu_aware = false;
};

std::shared_ptr<Connection> open_connection(Queue& queue, MPI_Comm comm,
                                            const CommunicatorOptions& options, const Call& call);
const ConnectionFacts& facts_of(const Connection& connection) noexcept;
Request post(const std::shared_ptr<Connection>& connection, Queue& queue, Job&& job,
             const TransferOptions& options);
/// Makes a collective of host memory through MPI, and waits for it, but for no instance.
void complete_on_host(const std::shared_ptr<Connection>& connection, Job&& job, const Call& call);
/// The same for an allreduce of one value in place, on the calling thread and with no transfer. It
/// returns false, and does nothing, if the call needs a check, a timeout or a place in a queue.
bool reduce_at_once(Connection& connection, void* value, std::int64_t bytes, Join join,
                    const Call& call);
/// Throws unless the connection's transfers can be posted on the queue.
void require_same_device(const Connection& connection, const Queue& queue, const Call& call);

}  // namespace Seira::Impl
