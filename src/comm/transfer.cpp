// SPDX-License-Identifier: Apache-2.0
#include "transfer.hpp"

#include <Seira/backend/device_identity.hpp>
#include <algorithm>
#include <thread>

#include "engine.hpp"
#include "mpi_calls.hpp"

namespace Seira::Impl {
namespace {

bool is_raised(std::uint64_t& word) {
  return std::atomic_ref(word).load(std::memory_order_acquire) != 0;
}
void raise_here(std::uint64_t& word) { std::atomic_ref(word).store(1, std::memory_order_release); }

bool spans_overlap(const Message& one, const Message& other) {
  return one.count > 0 && other.count > 0 &&
         std::less()(one.data, other.data + other.span * other.element) &&
         std::less()(other.data, one.data + one.span * one.element);
}

Cargo::Wire make_wire(const Cargo& cargo, const Message& message, bool direct, bool copy,
                      const Call& call) {
  if (message.count == 0 || (message.box.contiguous() && !copy && (direct || !message.on_device())))
    return {message.data, {}};
  const Place place = !message.on_device() ? Place{}
                      : direct             ? working_place(cargo.streams->prompt().stream())
                                           : Place{MemoryKind::Pinned};
  Staging::Buffer dense = cargo.connection->staging.take(place, message.bytes(), call);
  void* const data = dense.block.data();
  return {data, std::move(dense)};
}

bool packed(const Cargo::Wire& wire) { return wire.dense.bytes > 0; }

}  // namespace

Transfer::Transfer(const std::shared_ptr<Connection>& connection, Queue* queue, Job&& job,
                   const TransferOptions& options, const Call& call)
    : on_stream(queue != nullptr && connection->nccl),
      m_name(call.name),
      m_label(call.label),
      // A stream's delivery is enqueued before the count of a shorter message could be known.
      m_device_wait(queue != nullptr && connection->device_wait && !job.at_most),
      m_to(job.to),
      m_from(job.kind == Job::PointToPoint ? job.from : MPI_PROC_NULL),
      m_tag(job.tag),
      m_cargo(std::make_shared<Cargo>(connection, std::move(job))),
      m_received{m_from, m_from == MPI_PROC_NULL ? 0 : m_cargo->job.out.count} {
  host_timeout = connection->host_timeout;
  Cargo& cargo = *m_cargo;
  const Job& own = cargo.job;
  const bool on_device = own.in.on_device() || own.out.on_device();
  if (queue != nullptr && (queue->stream().asynchronous() || m_device_wait || on_stream ||
                           on_device || !std::ranges::all_of(options.after, &Event::ready))) {
    cargo.streams = &connection->streams(call);
  }
  // MPI's nonblocking collectives do not take device memory, even where its other calls do.
  const bool direct = on_stream || (connection->facts.gpu_aware && own.kind == Job::PointToPoint);
  if (direct && on_device && !on_stream) m_direct_device = connection->device;
  // An allreduce through MPI begins with a copy of its own.
  const bool copies = (on_stream || own.kind != Job::Allreduce) && spans_overlap(own.in, own.out);
  cargo.in = make_wire(cargo, own.in, direct, copies, call);
  cargo.out = make_wire(cargo, own.out, direct, false, call);
  if (on_stream) {
    m_nccl = connection->nccl;
  } else {
    m_sends = own.to != MPI_PROC_NULL;
    m_receives = m_from != MPI_PROC_NULL;
    m_collects = own.kind != Job::PointToPoint;
    if (m_sends || m_collects) lane = {connection.get(), own.to, own.tag};
  }
  m_claimed.store(on_stream || !(packed(cargo.out) && own.out.on_device()),
                  std::memory_order_relaxed);
  if (cargo.streams != nullptr) enqueue(*queue, options, call);
  if (m_collects) ++connection->open_collectives;
}

void Transfer::enqueue(Queue& queue, const TransferOptions& options, const Call& call) {
  Cargo& cargo = *m_cargo;
  const Job& job = cargo.job;
  cargo.block = allocate_pooled({MemoryKind::Pinned}, sizeof(Cargo::Words), nullptr, call);
  cargo.words() = {0, 0, m_claimed && !on_stream ? 1U : 0U, 0};
  const bool follows = queue.stream().asynchronous() && !options.data_ready;
  const Event before = follows ? record_event(queue, call) : Event();
  Queue& own_queue = on_stream                           ? cargo.connection->nccl->queue()
                     : follows || !options.after.empty() ? cargo.streams->waiting()
                                                         : cargo.streams->prompt();

  const Operation operation(own_queue, call);
  own_queue.coverage() = {};
  wait_event(own_queue, before, call);
  for (const Event& event : options.after) wait_event(own_queue, event, call);
  if (packed(cargo.in) && job.in.on_device())
    TransferStreams::move(own_queue, job.in, job.in.count, cargo.in.data, Direction::Pack, call);
  if (on_stream) {
    cargo.connection->nccl->enqueue(job, cargo.in.data, cargo.out.data, call);
    if (packed(cargo.out))
      TransferStreams::move(own_queue, job.out, job.out.count, cargo.out.data, Direction::Unpack,
                            call);
    enter(Started);
  }
  cargo.streams->raise(own_queue, on_stream ? &cargo.words().delivered : &cargo.words().ready,
                       call);
  m_event = record_event(own_queue, call);
}

bool Transfer::advance(Traffic& traffic) {
  if (done()) return true;
  Cargo& cargo = *m_cargo;
  const Job& job = cargo.job;
  if (m_stage == Posted) {
    if (cargo.streams != nullptr && !is_raised(cargo.words().ready)) return true;
    if (packed(cargo.in) && !job.in.on_device())
      move_here(job.in, job.in.count, cargo.in.data, Direction::Pack);
    enter(Ready);
  }
  if (m_stage == Ready) {
    if (!start(traffic)) return true;
    if (m_sends || m_collects) return false;
    m_under_way.store(true, std::memory_order_release);
    if (m_receives) return false;
    enter(Started);
  }
  if (m_stage == Started && on_stream) {
    // NCCL's fault is known before it releases the stream, so it is read second.
    if (!is_raised(cargo.words().delivered)) return true;
    if (const Word fault = stream_fault(); fault != 0) fail(explain_transfer_fault(fault));
    enter(Arrived);
  } else if (m_stage == Started) {
    if (m_open_requests > 0) return false;
    arrive(traffic);
  }
  if (cargo.streams != nullptr && !is_raised(cargo.words().delivered)) return true;
  if (cargo.streams != nullptr && cargo.words().gate == GateTimedOut)
    m_lost = "a stream timed out waiting for the message, which is lost";
  cargo.spent = true;
  enter(Done);
  return true;
}

bool Transfer::start(Traffic& traffic) {
  Cargo& cargo = *m_cargo;
  if (m_sends && standing.has_turn) start_send(traffic);
  if (m_receives && m_envelope) start_receive(traffic);
  if (!m_collects || !standing.has_turn) return true;
  if (!cargo.collective)
    cargo.collective.emplace(*cargo.connection, cargo.job, cargo.in.data, cargo.out.data);
  if (!cargo.collective->advance()) return false;
  if (!cargo.collective->error().empty()) fail(cargo.collective->error());
  m_collects = false;
  --cargo.connection->open_collectives;
  traffic.pass_turn(*this);
  return true;
}

void Transfer::start_send(Traffic& traffic) {
  const DeviceBinding binding(m_direct_device);
  const Bytes bytes(job().in.bytes());
  MPI_Request request = MPI_REQUEST_NULL;
  const int code = MPI_Isend(m_cargo->in.data, bytes.count, bytes.type, m_to, m_tag,
                             connection().comm, &request);
  watch(traffic, code, request);
  m_sends = false;
  traffic.pass_turn(*this);
}

void Transfer::start_receive(Traffic& traffic) {
  Envelope envelope = std::exchange(m_envelope, {}).value_or(Envelope());
  const Message& out = job().out;
  m_received = {envelope.source, envelope.bytes / out.element};
  const bool is_shorter =
      job().at_most && envelope.bytes < out.bytes() && envelope.bytes % out.element == 0;
  if (envelope.bytes != out.bytes() && !is_shorter) {
    fail(wrong_size(job(), envelope.source, envelope.bytes));
    m_cargo->spill = std::make_unique_for_overwrite<char[]>(envelope.bytes);
  }
  const DeviceBinding binding(m_direct_device);
  const Bytes bytes(envelope.bytes);
  MPI_Request request = MPI_REQUEST_NULL;
  const int code = MPI_Imrecv(m_cargo->spill ? m_cargo->spill.get() : m_cargo->out.data,
                              bytes.count, bytes.type, &envelope.message, &request);
  watch(traffic, code, request);
  m_receives = false;
}

void Transfer::watch(Traffic& traffic, int code, MPI_Request request) {
  if (code != MPI_SUCCESS) return fail(mpi_error_text(code));
  ++m_open_requests;
  traffic.watch(request, *this);
}

void Transfer::lose_message(int code) {
  fail(mpi_error_text(code));
  m_receives = false;
}

void Transfer::end_request(int code) {
  if (code != MPI_SUCCESS) fail(mpi_error_text(code));
  --m_open_requests;
}

void Transfer::arrive(Traffic& traffic) {
  Cargo& cargo = *m_cargo;
  const Message& out = cargo.job.out;
  const bool skips_delivery = !m_error.empty() && claim_delivery();
  if (m_error.empty() && packed(cargo.out) && !out.on_device())
    move_here(out, cargo.job.at_most ? m_received.count : out.count, cargo.out.data,
              Direction::Unpack);
  if (std::exchange(m_gated, false)) traffic.remove_gate();
  enter(Arrived);
  if (skips_delivery) raise_here(cargo.words().delivered);
  if (cargo.streams != nullptr) raise_here(cargo.words().arrived);
}

void Transfer::try_to_deliver() noexcept try {
  if (m_stage == Arrived && !m_claimed && !inside_kernel() && claim_delivery()) deliver(nullptr);
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the transfer keeps the error
}

// The transfer cannot complete, and so keeps its cargo, until the last step here.
void Transfer::deliver(Queue* queue) {
  const std::shared_ptr<Cargo> cargo = m_cargo;
  const Call call{m_name, m_label};
  Queue& on = queue != nullptr ? *queue : cargo->streams->prompt();
  try {
    const Message& out = cargo->job.out;
    TransferStreams::move(on, out, cargo->job.at_most ? m_received.count : out.count,
                          cargo->out.data, Direction::Unpack, call);
    cargo->streams->raise(on, &cargo->words().delivered, call);
    m_delivery_submitted = true;
  } catch (...) {
    m_lost = "the GPU did not take the message";
    raise_here(cargo->words().delivered);
    throw;
  }
}

bool Transfer::gate(Traffic& traffic, Queue& queue, std::uint64_t* outcome, const Call& call,
                    std::unique_lock<std::mutex>& lock) {
  if (done()) return false;
  const std::shared_ptr<Cargo> cargo = m_cargo;
  bool delivers = claim_delivery();
  const bool copied = packed(cargo->out) && cargo->job.out.on_device();
  if (!arrived() && !std::exchange(m_gated, true)) traffic.add_gate();
  lock.unlock();
  Cargo::Words& words = cargo->words();
  // Streams can share a hardware queue, in which a gate would hold up a delivery that came later.
  while (copied && !delivers && !m_delivery_submitted && !is_raised(words.delivered)) {
    std::this_thread::yield();
    delivers = claim_delivery();
  }
  try {
    TransferStreams::gate(queue, copied && !delivers ? &words.delivered : &words.arrived, outcome,
                          delivers ? &words.gate : outcome, cargo->connection->timeout_ns, call);
  } catch (...) {
    if (delivers) m_claimed = false;
    throw;
  }
  if (delivers) deliver(&queue);
  return true;
}

void Transfer::abandon(Traffic& traffic) {
  if (done()) return;
  const char* const cause = "it was still pending when MPI or Kokkos was finalized";
  fail(cause);
  m_lost = cause;
  if (std::optional<Collective>& collective = m_cargo->collective) collective->abandon();
  if (std::exchange(m_gated, false)) traffic.remove_gate();
  m_claimed = true;
  enter(Done);
  if (m_cargo->streams == nullptr) return;
  raise_here(m_cargo->words().arrived);
  raise_here(m_cargo->words().delivered);
}

void Transfer::fail(const std::string& cause) {
  if (m_error.empty() && !arrived()) m_error = describe(cause);
}

void Transfer::poll(Round /*round*/, bool& driven) {
  if (!std::exchange(driven, true)) Engine::get().poll();
  try_to_deliver();
}

// NCCL's transfers stay behind their event until they end, and NCCL's own timeout covers them.
bool Transfer::waits_for_data(Round /*round*/) const try {
  return (m_stage == Posted || on_stream) && !m_event.ready();
} catch (const Error&) {
  return false;  // the GPU has faulted
}

std::string Transfer::describe_wait() const {
  const auto name = [](int rank) {
    return rank == any_source ? "any rank" : "rank " + std::to_string(rank);
  };
  if (m_to == MPI_PROC_NULL && m_from == MPI_PROC_NULL)
    return describe("it waits for the other ranks to make the call");
  return describe("it " +
                  (m_to == MPI_PROC_NULL
                       ? ""
                       : "sends to " + name(m_to) + (m_from == MPI_PROC_NULL ? "" : " and ")) +
                  (m_from == MPI_PROC_NULL ? "" : "receives from " + name(m_from)) + ", with tag " +
                  std::to_string(m_tag));
}

Received Transfer::conclude(Round /*round*/, const Label& label) {
  Engine::get().release_cargo();
  if (failed()) {
    error_seen = true;
    throw Error(error());
  }
  if (!finalized() && !m_event.empty()) m_event.wait(label);
  return m_received;
}

bool Transfer::order_before(Round /*round*/, Queue& queue, const Call& call) {
  if (!queue.stream().asynchronous() || !(on_stream || m_device_wait)) return false;
  const Operation operation(queue, call);
  queue.refuse_capture(call);
  if (!Engine::get().gate(shared_from_this(), queue, call)) return false;
  wait_event(queue, m_event, call);
  return true;
}

}  // namespace Seira::Impl
