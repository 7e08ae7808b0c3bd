// SPDX-License-Identifier: Apache-2.0
#include "connection.hpp"

#include <Seira/backend/device_identity.hpp>
#include <algorithm>
#include <cstdlib>
#include <limits>
#include <set>

#include "engine.hpp"
#include "gpu_awareness.hpp"
#include "mpi_calls.hpp"

namespace Seira::Impl {
namespace {

/// What the ranks tell each other when they make a communicator.
struct Introduction {
  DeviceIdentity gpu;
  /// NCCL takes ranks that differ in `NCCL_HOSTID` to be on different machines, and so lets them
  /// share a GPU.
  std::size_t nccl_host;
  bool wants_nccl;
  bool checks_collectives;
};

std::vector<Introduction> introduce(MPI_Comm comm, int ranks, const Stream& stream,
                                    const CommunicatorOptions& options, const Call& call) {
  const char* const host = std::getenv("NCCL_HOSTID");
  const Introduction own{
      identity_of(stream), std::hash<std::string_view>()(host != nullptr ? host : ""),
      has_nccl() && stream.asynchronous() && options.transport == Transport::Nccl,
      options.check_collectives};
  std::vector<Introduction> all(ranks);
  const Unchecked unchecked;
  check_mpi(MPI_Allgather(&own, sizeof(own), MPI_BYTE, all.data(), sizeof(own), MPI_BYTE, comm),
            call);
  return all;
}

bool nccl_can_serve(const std::vector<Introduction>& all) {
  std::set<std::pair<DeviceIdentity, std::size_t>> gpus;
  return std::ranges::all_of(all, [&](const Introduction& each) {
    return each.wants_nccl && gpus.emplace(each.gpu, each.nccl_host).second;
  });
}

}  // namespace

Connection::Connection(Queue& queue, MPI_Comm user_comm, const CommunicatorOptions& options,
                       const Call& call)
    : device(queue.stream().asynchronous() ? queue.stream().device() : default_device()) {
  constexpr double longest = 1e9;
  if (!(options.timeout.count() > 0)) call.fail("the timeout must be positive");
  if (user_comm == MPI_COMM_NULL) call.fail("the communicator is MPI_COMM_NULL");
  int inter = 0;
  check_mpi(MPI_Comm_test_inter(user_comm, &inter), call);
  if (inter != 0) call.fail("an intercommunicator is not supported");

  check_mpi(MPI_Comm_dup(user_comm, &comm), call);
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  check_mpi(MPI_Comm_dup(comm, &sized_comm), call);
  MPI_Comm_rank(comm, &facts.rank);
  MPI_Comm_size(comm, &facts.size);
  int* largest_tag = nullptr;
  int found = 0;
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, static_cast<void*>(&largest_tag), &found);
  m_largest_tag = found != 0 ? *largest_tag : 32767;

  timeout_ns = static_cast<std::uint64_t>(std::min(options.timeout.count(), longest) * 1e9);
  if (options.timeout_on_host.value_or(options.timeout != default_timeout))
    host_timeout = std::chrono::nanoseconds(std::max<std::uint64_t>(timeout_ns, 1));
  self_by_transport = options.self_by_transport;

  const std::vector<Introduction> all = introduce(comm, facts.size, queue.stream(), options, call);
  checks_collectives = std::ranges::any_of(all, &Introduction::checks_collectives);
  if (queue.stream().asynchronous())
    ranks_on_device =
        static_cast<int>(std::ranges::count(all, all[facts.rank].gpu, &Introduction::gpu));
  if (nccl_can_serve(all)) nccl = open_nccl(comm, facts, device, timeout_ns, call);
  facts.transport = nccl ? Transport::Nccl : Transport::Mpi;
  facts.blocking = !nccl && !Engine::get().threaded();
  device_wait = has_gpu && options.device_wait && Engine::get().threaded();
  asked_for_stream_waits = options.device_wait || options.transport == Transport::Nccl;
  // MPI's own GPU calls could wait for a gate that is waiting for them.
  facts.gpu_aware = nccl || (has_gpu && options.gpu_aware && !device_wait &&
                             mpi_takes_device_memory(TransferExec::name()));
  if (queue.stream().asynchronous() || device_wait) (void)streams(call);
}

void Connection::close() noexcept {
  nccl.reset();
  staging.clear();
  for (MPI_Comm* const each : {&comm, &sized_comm}) {
    if (*each != MPI_COMM_NULL && !m_kept) MPI_Comm_free(each);
  }
}

TransferStreams& Connection::streams(const Call& call) {
  std::call_once(m_streams_made,
                 [&] { m_streams = std::make_unique<TransferStreams>(device, call); });
  return *m_streams;
}

int Connection::take_tag(std::optional<int> after, const Call& call) {
  const std::lock_guard lock(m_tags_mutex);
  static std::atomic<int> last_taken{collective_tag};
  for (int tag = after.value_or(last_taken); std::ssize(m_tags) < m_largest_tag;) {
    tag = tag % m_largest_tag + 1;
    if (m_tags.insert(tag).second) return last_taken = tag;
  }
  call.fail("the communicator already has " + std::to_string(m_largest_tag) + " planned transfers");
}

void Connection::give_back_tag(int tag) {
  const std::lock_guard lock(m_tags_mutex);
  m_tags.erase(tag);
}

void Connection::check_peer(int peer, const Call& call) const {
  if (peer >= 0 && peer < facts.size) return;
  const char* const wildcards = ", and no wildcards but Seira::any_source in irecv and sendrecv";
  call.fail((peer == any_source ? "it needs one rank, not any_source"
                                : "there is no rank " + std::to_string(peer)) +
            "; the communicator has ranks 0 to " + std::to_string(facts.size - 1) +
            (peer == MPI_ANY_SOURCE ? wildcards : ""));
}

void Connection::check_tag(int tag, const Call& call) const {
  if (tag >= 0 && tag <= m_largest_tag) return;
  call.fail("the tag is " + std::to_string(tag) + ", but must be from 0 to " +
            std::to_string(m_largest_tag));
}

void Connection::check_device(const Message& message, const Call& call) const {
  if (message.count > 0 && message.kind == MemoryKind::Device &&
      device_holding(message.data) != device)
    call.fail("the View \"" + message.label + "\" is not on the communicator's device");
}

void Connection::check_parts(const Job& job, const Call& call) const {
  const auto require_parts = [&](const std::vector<std::int64_t>& counts, const Message& message,
                                 const std::string& side) {
    if (std::ssize(counts) != facts.size)
      call.fail("the " + side + " has " + std::to_string(counts.size()) +
                " counts, but there are " + std::to_string(facts.size) + " ranks");
    std::int64_t sum = 0;
    for (const std::int64_t count : counts) {
      if (count < 0) call.fail("the " + side + " has the count " + std::to_string(count));
      if (count > std::numeric_limits<int>::max() - sum)
        call.fail("the counts of the " + side + " add up to more than 2^31 - 1");
      sum += count;
    }
    if (sum != message.count)
      call.fail("the " + side + " \"" + message.label + "\" has " + std::to_string(message.count) +
                " elements, but its counts add up to " + std::to_string(sum));
  };
  require_parts(job.received, job.out, "output");
  if (job.kind == Job::Alltoallv) require_parts(job.sent, job.in, "input");
  const std::int64_t own = job.kind == Job::Alltoallv ? job.sent[facts.rank] : job.in.count;
  if (own != job.received[facts.rank]) {
    call.fail("this rank gives itself " + std::to_string(own) +
              " elements, but its count in the output is " +
              std::to_string(job.received[facts.rank]));
  }
}

void Connection::check(const Job& job, const Call& call) const {
  if (job.to != MPI_PROC_NULL) check_peer(job.to, call);
  if (job.kind == Job::Broadcast || (job.from != MPI_PROC_NULL && job.from != any_source))
    check_peer(job.from, call);
  check_tag(job.tag, call);
  if (job.kind == Job::Allgatherv || job.kind == Job::Alltoallv) {
    check_parts(job, call);
  } else if (job.kind != Job::PointToPoint && job.kind != Job::Broadcast) {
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
  if (job.kind == Job::Allreduce && job.join == nullptr) call.fail("there is no such reduction");
  check_device(job.in, call);
  check_device(job.out, call);
}

void require_same_device(const Connection& connection, const Queue& queue, const Call& call) {
  if (!queue.stream().asynchronous() || queue.stream().device() == connection.device) return;
  call.fail("the instance is on device " + std::to_string(queue.stream().device()) +
            ", but the communicator is on device " + std::to_string(connection.device));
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
