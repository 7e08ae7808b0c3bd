// SPDX-License-Identifier: Apache-2.0

// The posting of a communicator's calls.

#include <algorithm>

#include "engine.hpp"
#include "mpi_calls.hpp"

namespace Seira::Impl {
namespace {

std::shared_ptr<const Check::Point> watch_transfer(Queue& queue, const Job& job,
                                                   const TransferOptions& options,
                                                   const Call& call) {
  std::vector<Access> accesses;
  for (const Message* const message : {&job.in, &job.out}) {
    if (message->owner)
      accesses.push_back(
          {message->region(message->owner.get()), message == &job.out, message->label});
  }
  std::vector<std::shared_ptr<const Check::Point>> after;
  std::ranges::transform(options.after, std::back_inserter(after), &Event::impl_point);
  return Check::transfer(queue, call, std::move(accesses), options.data_ready, after);
}

}  // namespace

Request post(const std::shared_ptr<Connection>& connection, Queue& queue, Job&& job,
             const TransferOptions& options) {
  const Label label = options.label.impl_or_else(job.in.owner ? job.in.label : job.out.label);
  const Call call{job.name, label};
  check_callable(&queue, call);
  const ToolRegion region(call);
  Engine& engine = Engine::get();
  engine.require_running(call);
  job.at_most = options.at_most;
  if (job.at_most && (job.kind != Job::PointToPoint || !job.out.owner))
    call.fail("at_most is an option of irecv and sendrecv alone");
  if (job.kind == Job::PointToPoint && job.to == MPI_PROC_NULL) job.in = {};
  if (job.kind == Job::PointToPoint && job.from == MPI_PROC_NULL) job.out = {};
  connection->check(job, call);
  if (connection->nccl) connection->nccl->check(job, call);

  Posting posting{.pending = {},
                  .orders_only_the_stream = connection->asked_for_stream_waits && !job.at_most};
  std::shared_ptr<Transfer> transfer;
  {
    const Operation operation(queue, call, Operation::Kind::Observes);
    queue.refuse_capture(call);
    if (checking) posting.end = watch_transfer(queue, job, options, call);
    const Unchecked unchecked;
    transfer = std::make_shared<Transfer>(connection, &queue, std::move(job), options, call);
    engine.add(transfer);
  }
  const auto poll = [&] {
    bool driven = false;
    transfer->poll(0, driven);
  };
  if (connection->facts.blocking)
    poll_until(*transfer, 0, call, poll, [&] { return transfer->under_way(); });
  if (!engine.threaded()) poll();
  posting.pending = std::move(transfer);
  return Request(std::move(posting));
}

// Its messages are those of a transfer, so the ranks need not all take this way.
bool reduce_at_once(Connection& connection, void* value, std::int64_t bytes, Join join,
                    const Call& call) {
  if (connection.checks_collectives || connection.host_timeout.count() != 0 ||
      connection.open_collectives > 0 || join == nullptr)
    return false;
  check_callable(nullptr, call);
  const ToolRegion region(call);
  Engine& engine = Engine::get();
  engine.require_running(call);
  const Unchecked unchecked;
  Route route(connection.sized_comm, Connection::collective_tag, false);
  route.add_allreduce(connection.facts.rank, connection.facts.size, value, 1, bytes, join);
  route.start();
  for (Patience patience(call); !route.advance(); (void)patience.pause()) {
    if (!engine.threaded()) engine.poll();
  }
  check_mpi(route.error(), call);
  return true;
}

void complete_on_host(const std::shared_ptr<Connection>& connection, Job&& job, const Call& call) {
  static const TransferOptions none;
  check_callable(nullptr, call);
  const ToolRegion region(call);
  Engine::get().require_running(call);
  connection->check(job, call);
  const auto transfer = std::make_shared<Transfer>(connection, nullptr, std::move(job), none, call);
  Engine::get().add(transfer);
  wait_on_host(*transfer, 0, call);
}

}  // namespace Seira::Impl
