// SPDX-License-Identifier: Apache-2.0
#include "transfer.hpp"

#include <algorithm>
#include <thread>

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

Cargo::Wire make_wire(const Cargo& cargo, const Message& message, bool copy, const Call& call) {
  // MPI's nonblocking collectives do not take device memory, even where its other calls do.
  const bool direct = cargo.connection->nccl ||
                      (cargo.connection->facts.gpu_aware && cargo.job.kind == Job::Exchange);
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

Transfer::Transfer(const std::shared_ptr<Connection>& connection, Queue& queue, Job&& job,
                   const TransferOptions& options, const Call& call)
    : on_stream(connection->nccl != nullptr),
      device_wait(connection->device_wait),
      m_name(call.name),
      m_label(call.label),
      m_cargo(std::make_shared<Cargo>(connection, std::move(job))) {
  Cargo& cargo = *m_cargo;
  const Job& own = cargo.job;
  if (queue.stream().asynchronous() || device_wait || own.in.on_device() || own.out.on_device() ||
      !std::ranges::all_of(options.after, &Event::ready)) {
    cargo.streams = &connection->streams(call);
  }
  cargo.in = make_wire(cargo, own.in, spans_overlap(own.in, own.out), call);
  cargo.out = make_wire(cargo, own.out, false, call);
  m_send.open = own.to != MPI_PROC_NULL;
  m_receive.open = own.kind == Job::Exchange && own.from != MPI_PROC_NULL;
  m_comparison.open = own.kind != Job::Exchange;
  m_claimed.store(!on_stream && !(packed(cargo.out) && own.out.on_device()),
                  std::memory_order_relaxed);
  if (cargo.streams != nullptr) enqueue(queue, options, call);
}

void Transfer::enqueue(Queue& queue, const TransferOptions& options, const Call& call) {
  Cargo& cargo = *m_cargo;
  const Job& job = cargo.job;
  cargo.block = allocate_pooled({MemoryKind::Pinned}, sizeof(Cargo::Words), nullptr, call);
  cargo.words() = {0, 0, m_claimed ? 1U : 0U, 0};
  const bool follows = queue.stream().asynchronous() && !options.data_ready;
  const Event before = follows ? record_event(queue, call) : Event();
  Queue& own_queue = on_stream || follows || !options.after.empty() ? cargo.streams->waiting()
                                                                    : cargo.streams->prompt();

  const Operation operation(own_queue, call);
  own_queue.coverage() = {};
  wait_event(own_queue, before, call);
  for (const Event& event : options.after) wait_event(own_queue, event, call);
  if (packed(cargo.in) && job.in.on_device())
    TransferStreams::move(own_queue, job.in, cargo.in.data, Direction::Pack, call);
  if (on_stream) {
    cargo.connection->nccl->enqueue(own_queue, job, cargo.in.data, cargo.out.data, call);
    if (packed(cargo.out))
      TransferStreams::move(own_queue, job.out, cargo.out.data, Direction::Unpack, call);
    m_claimed = true;
    enter(Started);
  }
  cargo.streams->raise(own_queue, on_stream ? &cargo.words().delivered : &cargo.words().ready,
                       call);
  m_event = record_event(own_queue, call);
}

void Transfer::start(std::vector<Channel>& held, Parts parts) {
  if (started()) return;
  Cargo& cargo = *m_cargo;
  const Job& job = cargo.job;
  if (m_stage == Posted && parts != Nothing &&
      (cargo.streams == nullptr || is_raised(cargo.words().ready))) {
    if (packed(cargo.in) && !job.in.on_device()) move_here(job.in, cargo.in.data, Direction::Pack);
    enter(Ready);
  }
  // The checker knows this transfer, and would take its calls of MPI for the application's.
  const CheckScope silent(checking ? Check::begin_silence() : nullptr);
  const auto step = [&](const Leg& leg, const Channel& channel, void (Transfer::*attempt)()) {
    if (!leg.open || std::ranges::find(held, channel) != held.end()) return;
    if (m_stage == Ready && parts >= (&leg == &m_receive ? All : Sends)) (this->*attempt)();
    if (leg.open) held.push_back(channel);
  };
  step(m_send, {cargo.connection.get(), 0, job.to, job.tag}, &Transfer::start_send);
  step(m_receive, {cargo.connection.get(), 1, job.from, job.tag}, &Transfer::start_receive);
  step(m_comparison, {cargo.connection.get(), 2, 0, 0}, &Transfer::start_collective);
  if (m_stage != Ready || m_send.open || m_comparison.open) return;
  m_under_way.store(true, std::memory_order_release);
  if (!m_receive.open) enter(Started);
}

void Transfer::start_send() {
  const Job& job = m_cargo->job;
  const Bytes bytes(job.in.bytes());
  check(MPI_Isend(m_cargo->in.data, bytes.count, bytes.type, job.to, job.tag,
                  m_cargo->connection->comm, &m_send.request));
  m_send.open = false;
}

// It looks at the message first, since MPI may write past a buffer that is too short.
void Transfer::start_receive() {
  const Job& job = m_cargo->job;
  int found = 0;
  MPI_Message message = MPI_MESSAGE_NULL;
  MPI_Status status;
  check(MPI_Improbe(job.from, job.tag, m_cargo->connection->comm, &found, &message, &status));
  m_receive.open = found == 0 && m_error.empty();
  if (found == 0) return;
  int small_size = 0;
  MPI_Get_count(&status, MPI_BYTE, &small_size);
  MPI_Count size = small_size;
  if (small_size == MPI_UNDEFINED) MPI_Get_elements_x(&status, MPI_BYTE, &size);
  if (size != job.out.bytes()) {
    fail(wrong_size(job, std::to_string(size)));
    m_cargo->spill = std::make_unique_for_overwrite<char[]>(size);
  }
  const Bytes bytes(size);
  check(MPI_Imrecv(m_cargo->spill ? m_cargo->spill.get() : m_cargo->out.data, bytes.count,
                   bytes.type, &message, &m_receive.request));
}

// Ranks that disagree would hang in MPI, so they compare their calls first. That is a barrier too.
void Transfer::start_collective() {
  Cargo& cargo = *m_cargo;
  const Job& job = cargo.job;
  std::int64_t* const signature = cargo.signature;
  if (m_comparison.request == MPI_REQUEST_NULL) {
    signature[0] = std::max(job.in.bytes(), job.out.bytes());
    signature[1] = job.kind + 8 * (job.kind == Job::Allreduce
                                       ? static_cast<int>(job.reduction) +
                                             4 * static_cast<int>(job.number) + 32 * job.in.element
                                       : std::int64_t{job.from});
    signature[2] = -signature[0];
    signature[3] = -signature[1];
    check(MPI_Iallreduce(MPI_IN_PLACE, signature, 4, MPI_INT64_T, MPI_MAX, cargo.connection->comm,
                         &m_comparison.request));
  }
  if (!complete(m_comparison.request)) return;
  m_comparison.open = false;
  if (signature[1] != -signature[3])
    fail("the ranks differ in the collective that they call, or in its root, operator or type");
  if (signature[0] != -signature[2]) {
    fail("the ranks' Views differ in size, from " + std::to_string(-signature[2]) + " to " +
         std::to_string(signature[0]) + " bytes");
  }
  if (!m_error.empty()) return;
  const ConnectionFacts& facts = cargo.connection->facts;
  check(Impl::start_collective(cargo.connection->comm, facts.rank, facts.size, job, cargo.in.data,
                               cargo.out.data, m_collective));
}

bool Transfer::complete(MPI_Request& request) {
  if (request == MPI_REQUEST_NULL) return true;
  int flag = 0;
  const int code = MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
  check(code);
  if (code != MPI_SUCCESS) request = MPI_REQUEST_NULL;
  return request == MPI_REQUEST_NULL;
}

void Transfer::advance() {
  if (!started()) return;
  Cargo& cargo = *m_cargo;
  if (on_stream) {
    // A fence must find the error as soon as the stream is released.
    if (const std::string failure = cargo.connection->nccl->failure();
        !failure.empty() && !arrived()) {
      fail(failure);
      enter(Arrived);
      cargo.connection->nccl->abort();
    }
    if (is_raised(cargo.words().delivered)) enter(Arrived);
  } else if (m_stage == Started && complete(m_send.request) && complete(m_receive.request) &&
             std::ranges::all_of(m_collective,
                                 [this](MPI_Request& each) { return complete(each); })) {
    arrive();
  }
  if (m_stage != Arrived || (cargo.streams != nullptr && !is_raised(cargo.words().delivered)))
    return;
  if (cargo.streams != nullptr && cargo.words().gate == GateTimedOut)
    m_lost = "a stream timed out waiting for the message, which is lost";
  cargo.spent = true;
  enter(Done);
}

void Transfer::arrive() {
  Cargo& cargo = *m_cargo;
  const bool skips_delivery = !m_error.empty() && claim_delivery();
  if (m_error.empty() && packed(cargo.out) && !cargo.job.out.on_device())
    move_here(cargo.job.out, cargo.out.data, Direction::Unpack);
  enter(Arrived);
  if (skips_delivery) raise_here(cargo.words().delivered);
  if (cargo.streams != nullptr) raise_here(cargo.words().arrived);
}

// The transfer cannot complete, and so keeps its cargo, until the last step here.
void Transfer::deliver(Queue* queue) {
  const std::shared_ptr<Cargo> cargo = m_cargo;
  const Call call{m_name, m_label};
  Queue& on = queue != nullptr ? *queue : cargo->streams->prompt();
  try {
    TransferStreams::move(on, cargo->job.out, cargo->out.data, Direction::Unpack, call);
    cargo->streams->raise(on, &cargo->words().delivered, call);
    m_delivery_submitted = true;
  } catch (...) {
    m_lost = "the GPU did not take the message";
    raise_here(cargo->words().delivered);
    throw;
  }
}

bool Transfer::gate(Queue& queue, std::uint64_t* outcome, const Call& call,
                    std::unique_lock<std::mutex>& lock) {
  if (done()) return false;
  const std::shared_ptr<Cargo> cargo = m_cargo;
  bool delivers = claim_delivery();
  const bool copied = packed(cargo->out) && cargo->job.out.on_device();
  m_gated = true;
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

bool Transfer::waits_for_data() const noexcept try {
  return m_stage == Posted && !m_event.ready();
} catch (const Error&) {
  return false;  // the GPU has faulted
}

void Transfer::abandon() {
  if (done()) return;
  fail("it was still pending when MPI or Kokkos was finalized");
  if (m_send.request != MPI_REQUEST_NULL) MPI_Request_free(&m_send.request);
  m_claimed = true;
  enter(Done);
  if (on_stream) connection().nccl->abort();
  if (m_cargo->streams == nullptr) return;
  raise_here(m_cargo->words().arrived);
  raise_here(m_cargo->words().delivered);
}

void Transfer::fail(const std::string& cause) {
  if (m_error.empty() && !arrived()) m_error = describe(cause);
}

void Transfer::check(int code) {
  if (code != MPI_SUCCESS) fail(mpi_error_text(code));
}

}  // namespace Seira::Impl
