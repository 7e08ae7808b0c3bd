// SPDX-License-Identifier: Apache-2.0
#include "connection.hpp"

#include "engine.hpp"
#include "mpi_calls.hpp"

namespace Seira::Impl {

Connection::Connection(Queue& queue, MPI_Comm user_comm, const CommunicatorOptions& options,
                       const Call& call)
    : m_device(queue.stream().asynchronous() ? queue.stream().device() : default_device()) {
  constexpr double longest = 1e9;
  if (!(options.timeout.count() > 0)) call.fail("the timeout must be positive");
  if (user_comm == MPI_COMM_NULL) call.fail("the communicator is MPI_COMM_NULL");
  int inter = 0;
  check_mpi(MPI_Comm_test_inter(user_comm, &inter), call);
  if (inter != 0) call.fail("an intercommunicator is not supported");

  check_mpi(MPI_Comm_dup(user_comm, &comm), call);
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  MPI_Comm_rank(comm, &facts.rank);
  MPI_Comm_size(comm, &facts.size);
  int* largest_tag = nullptr;
  int found = 0;
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, static_cast<void*>(&largest_tag), &found);
  m_largest_tag = found != 0 ? *largest_tag : 32767;

  nccl = open_nccl(comm, facts, queue.stream(), options.transport == Transport::Nccl, call);
  facts.transport = nccl ? Transport::Nccl : Transport::Mpi;
  facts.blocking = !nccl && !Engine::get().threaded();
  device_wait = has_gpu && options.device_wait && Engine::get().threaded();
  asked_for_stream_waits = options.device_wait || options.transport == Transport::Nccl;
  timeout_ns = static_cast<std::uint64_t>(std::min(options.timeout.count(), longest) * 1e9);
  // MPI's own GPU calls could wait for a gate that is waiting for them.
  facts.gpu_aware = nccl || (has_gpu && options.gpu_aware && !device_wait &&
                             mpi_takes_device_memory(TransferExec::name()));
  if (queue.stream().asynchronous() || device_wait) (void)streams(call);
}

void Connection::close() noexcept {
  nccl.reset();
  m_streams.reset();
  staging.clear();
  if (comm != MPI_COMM_NULL) MPI_Comm_free(&comm);
}

TransferStreams& Connection::streams(const Call& call) {
  std::call_once(m_streams_made,
                 [&] { m_streams = std::make_unique<TransferStreams>(m_device, call); });
  return *m_streams;
}

void Connection::check(const Job& job, const Call& call) const {
  const auto require_rank = [&](int peer) {
    if (peer >= 0 && peer < facts.size) return;
    call.fail("there is no rank " + std::to_string(peer) + "; the communicator has ranks 0 to " +
              std::to_string(facts.size - 1) +
              (peer == MPI_ANY_SOURCE ? ", and no wildcards" : ""));
  };
  if (job.to != MPI_PROC_NULL) require_rank(job.to);
  if (job.from != MPI_PROC_NULL || job.kind == Job::Broadcast) require_rank(job.from);
  if (job.tag < 0 || job.tag > m_largest_tag) {
    call.fail("the tag is " + std::to_string(job.tag) + ", but must be from 0 to " +
              std::to_string(m_largest_tag));
  }
  if (job.kind != Job::Exchange && job.kind != Job::Broadcast) {
    const std::int64_t needed = job.in.count * (job.kind == Job::Allgather ? facts.size : 1);
    if (job.out.count != needed) {
      call.fail("the output has " + std::to_string(job.out.count) + " elements, but needs " +
                std::to_string(needed));
    }
  }
  if (job.kind == Job::Alltoall && job.in.count % facts.size != 0) {
    call.fail(std::to_string(job.in.count) + " elements do not divide among " +
              std::to_string(facts.size) + " ranks");
  }
  if (job.number == Number::Complex && job.reduction >= Reduction::Min)
    call.fail("complex numbers have no minimum or maximum");
  if (job.number == Number::Located && job.reduction < Reduction::Min)
    call.fail("values with a location have only a minimum and a maximum");
  for (const Message* const message : {&job.in, &job.out}) {
    if (message->count > 0 && message->kind == MemoryKind::Device &&
        device_holding(message->data) != m_device) {
      call.fail("the View \"" + message->label + "\" is not on the communicator's device");
    }
  }
  if (nccl) nccl->check(job, call);
}

std::shared_ptr<Connection> open_connection(Queue& queue, MPI_Comm comm,
                                            const CommunicatorOptions& options, const Call& call) {
  check_callable(&queue, call);
  Engine::get().start(call);
  auto connection = std::make_shared<Connection>(queue, comm, options, call);
  Engine::get().adopt(connection);
  return connection;
}

const ConnectionFacts& facts_of(const Connection& connection) noexcept { return connection.facts; }

}  // namespace Seira::Impl
