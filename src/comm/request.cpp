// SPDX-License-Identifier: Apache-2.0

#include <Seira/comm/communicator.hpp>

#include <chrono>

#include "engine.hpp"

namespace Seira {
namespace Impl {
namespace {

template <class Reached>
void drive_until(Transfer& transfer, const Reached& reached, const Call& call) {
  constexpr unsigned polls_per_query = 4096;
  for (unsigned polls = 1; !reached(); ++polls) {
    Engine::get().poll(transfer);
    if (reached()) break;
    if (polls % polls_per_query == 0) {
      Engine::get().require_running(call);
      (void)transfer.event().ready();  // throws if the GPU has faulted
    }
    if (polls > polls_per_query) std::this_thread::yield();
  }
}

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

/// For a complete transfer.
void conclude(Transfer& transfer, const Label& label) {
  Engine::get().release_cargo();
  if (transfer.failed()) {
    transfer.error_seen = true;
    throw Error(transfer.error());
  }
  if (!finalized() && !transfer.event().empty()) transfer.event().wait(label);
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
  if (job.kind == Job::Exchange && job.to == MPI_PROC_NULL) job.in = {};
  if (job.kind == Job::Exchange && job.from == MPI_PROC_NULL) job.out = {};
  connection->check(job, call);

  std::shared_ptr<Transfer> transfer;
  {
    const Operation operation(queue, call, Operation::Kind::Observes);
    queue.refuse_capture(call);
    auto end = checking ? watch_transfer(queue, job, options, call) : nullptr;
    const CheckScope silent(checking ? Check::begin_silence() : nullptr);
    transfer = std::make_shared<Transfer>(connection, queue, std::move(job), options, call);
    transfer->end = std::move(end);
    transfer->gates_on_a_gpu = connection->asked_for_stream_waits;
    engine.add(transfer);
  }
  if (connection->facts.blocking)
    drive_until(*transfer, [&] { return transfer->under_way(); }, call);
  if (!engine.threaded()) engine.poll(*transfer);
  return Request(std::move(transfer));
}

}  // namespace Impl

Request::~Request() { Impl::Engine::get().release_cargo(); }

bool Request::test() const {
  if (!m_transfer) return true;
  const Label label = "Seira::Request::test";
  const Impl::Call call{"Request::test", label};
  if (!m_transfer->settled()) {
    Impl::check_callable(nullptr, call);
    Impl::Engine::get().require_running(call);
    Impl::Engine::get().poll(*m_transfer);
  }
  if (!m_transfer->settled()) return false;
  if (Impl::checking) Impl::Check::reached(m_transfer->end);
  Impl::conclude(*m_transfer, label);
  return true;
}

void Request::wait(const Label& label) const {
  if (!m_transfer) return;
  const Impl::Call call{"Request::wait", label};
  Impl::check_callable(nullptr, call);
  if (!m_transfer->settled()) Impl::Engine::get().require_running(call);
  const Impl::CheckScope checked(
      Impl::checking ? Impl::Check::begin_wait(nullptr, m_transfer->end, call) : nullptr);
  Impl::drive_until(*m_transfer, [&] { return m_transfer->settled(); }, call);
  Impl::conclude(*m_transfer, label);
}

void Request::on_completion(Callback callback) const {
  const Label label = "";
  const Impl::Call call{"Request::on_completion", label};
  if (m_transfer && !Impl::Engine::get().threaded())
    call.fail("a callback needs MPI_THREAD_MULTIPLE, since another thread drives the transfer");
  const auto test = [request = *this] {
    const Impl::Transfer* const transfer = request.m_transfer.get();
    if (transfer == nullptr || transfer->settled()) return request.test();
    // One poll drives all transfers, so a round over many takes only a few.
    using Clock = std::chrono::steady_clock;
    thread_local Clock::time_point next_poll;
    if (transfer->arrived() || Clock::now() >= next_poll) {
      const auto begin = Clock::now();
      Impl::Engine::get().poll(*request.m_transfer);
      (void)transfer->event().ready();  // throws if the GPU has faulted
      next_poll = Clock::now() + (Clock::now() - begin);
    }
    return false;
  };
  Impl::watch({m_transfer.get(), 0, test, std::move(callback)}, call);
}

void Request::impl_order_before(Impl::Queue& queue, const Impl::Call& call) const {
  Impl::check_callable(&queue, call);
  if (!m_transfer) return;
  const bool only_the_stream = Impl::checking && m_transfer->gates_on_a_gpu;
  if (only_the_stream) {
    const Impl::Operation operation(queue, call, Impl::Operation::Kind::Observes);
    Impl::Check::follow(queue, m_transfer->end, &call);
  }
  const Impl::CheckScope silent(only_the_stream ? Impl::Check::begin_silence() : nullptr);
  if (queue.stream().asynchronous() && (m_transfer->on_stream || m_transfer->device_wait)) {
    const Impl::Operation operation(queue, call);
    queue.refuse_capture(call);
    if (Impl::Engine::get().gate(m_transfer, queue, call)) {
      Impl::wait_event(queue, m_transfer->event(), call);
      return;
    }
  }
  wait(call.label);
}

}  // namespace Seira
