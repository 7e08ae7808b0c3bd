// SPDX-License-Identifier: Apache-2.0

#include <Seira/ordered/impl/workspace.hpp>

#include <algorithm>
#include <atomic>

namespace Seira::Impl {

namespace {

// A GPU has thousands of blocks in flight, and polls through L2. A CPU has few, and must keep
// each flag on a cache line of its own.
constexpr std::uint32_t gpu_ring_size = 1U << 18;
constexpr std::uint32_t host_ring_size = 1U << 12;
constexpr std::uint16_t host_flag_stride = 8;

}  // namespace

Workspace& Workspace::of(Queue& queue, const Call& call) {
  if (queue.stream().capturing()) {
    call.fail("the stream is being captured into a graph, whose replays would reuse old tickets");
  }
  if (queue.failures().source() == nullptr) {
    queue.failures().set_source(std::make_unique<Workspace>(queue, call));
  }
  return static_cast<Workspace&>(*queue.failures().source());
}

// The memory is not the pool's, so that the pool's figures count Views alone.
Workspace::Workspace(Queue& queue, const Call& call)
    : m_queue(queue),
      m_working_place(working_place(queue.stream())),
      m_shared_place(shared_place(queue.stream())) {
  const bool gpu = queue.stream().asynchronous();
  m_next.ring_size = gpu ? gpu_ring_size : host_ring_size;
  m_next.flag_stride = gpu ? 1 : host_flag_stride;

  const std::size_t bytes = sizeof(Control) + flag_bytes();
  void* const words = raw_allocate(m_working_place, bytes);
  void* const board = raw_allocate(m_shared_place, sizeof(FailureBoard));
  if (words == nullptr || board == nullptr) {
    raw_free(m_working_place, words);
    raw_free(m_shared_place, board);
    call.fail("out of memory for the instance's " + std::to_string(bytes) + " bytes of flags");
  }
  m_board = new (board) FailureBoard;
  m_next.control = static_cast<Control*>(words);
  m_next.flags = reinterpret_cast<Word*>(m_next.control + 1);
  zero_bytes(queue.stream(), words, bytes);
}

Workspace::~Workspace() {
  raw_free(m_working_place, m_next.control);
  raw_free(m_shared_place, m_board);
}

std::size_t Workspace::flag_bytes() const noexcept {
  return sizeof(Word) * m_next.ring_size * m_next.flag_stride;
}

Protocol Workspace::begin(std::int64_t blocks, std::uint64_t timeout_ns) {
  if (m_next_serial > 1 && m_next_serial + static_cast<Word>(blocks) - 1 > last_serial) {
    begin_epoch();
  }
  Protocol protocol = m_next;
  protocol.launch = m_queue.count_launch();
  protocol.first_serial = m_next_serial;
  protocol.blocks = blocks;
  protocol.timeout_ns = timeout_ns;
  return protocol;
}

void Workspace::launched(const Protocol& protocol) noexcept {
  m_next_serial += static_cast<Word>(protocol.blocks);
  m_next.turn ^= 1;
}

void Workspace::begin_epoch() {
  zero_bytes(m_queue.stream(), m_next.flags, flag_bytes());
  for (const MailboxMemory& mailbox : m_mailboxes) {
    if (const auto alive = mailbox.owner.lock()) {
      zero_bytes(m_queue.stream(), mailbox.data, mailbox.bytes);
    }
  }
  m_next_serial = 1;
}

void* Workspace::reserve(Reserve& memory, std::size_t bytes, const Call& call) {
  if (bytes > memory.bytes)
    memory = {allocate_pooled(m_working_place, bytes, &m_queue, call), bytes};
  return memory.block.data();
}

void Workspace::add_mailbox(const std::weak_ptr<void>& owner, void* data, std::size_t bytes) {
  if (m_mailboxes.size() == m_mailboxes.capacity()) {
    std::erase_if(m_mailboxes, [](const MailboxMemory& each) { return each.owner.expired(); });
  }
  m_mailboxes.push_back({owner, data, bytes});
}

void Workspace::drain(std::vector<Failure>& failures) {
  const auto first_new = static_cast<std::ptrdiff_t>(failures.size());
  for (FailureBoard::Record& record : m_board->records) {
    const Word launch = std::atomic_ref(record.launch).load(std::memory_order_acquire);
    if (launch == 0) continue;
    failures.push_back({launch, describe(record)});
    std::atomic_ref(record.launch).store(0, std::memory_order_release);
  }
  const Word overflow = std::atomic_ref(m_board->overflow).load(std::memory_order_acquire);
  if (overflow != std::exchange(m_seen_overflow, overflow)) {
    failures.push_back({overflow, "Seira::parallel_for: more ordered launches failed, after " +
                                      std::to_string(FailureBoard::capacity) +
                                      " failures that no wait had yet seen"});
  }
  std::sort(failures.begin() + first_new, failures.end(),
            [](const Failure& left, const Failure& right) { return left.launch < right.launch; });
}

}  // namespace Seira::Impl
