// SPDX-License-Identifier: Apache-2.0
#include <Seira/ordered/impl/workspace.hpp>

#include <algorithm>
#include <atomic>
#include <cstring>

namespace Seira::Impl {

namespace {

// A GPU has thousands of blocks in flight, and polls through L2. A CPU has few, and must keep
// each flag on a cache line of its own.
constexpr std::uint32_t gpu_ring_size = 1U << 18;
constexpr std::uint32_t host_ring_size = 1U << 12;
constexpr std::uint32_t host_flag_spacing = 8;

/// The memory is not the pool's, so that the pool's figures count Views alone.
void* allocate_for_instance(Place place, std::size_t bytes, const Call& call) {
  void* const data = raw_allocate(place, bytes);
  if (data == nullptr)
    call.fail("out of memory for the instance's " + std::to_string(bytes) + " bytes of flags");
  return data;
}

/// Takes failures from the board on which an instance's kernels post them.
class BoardReader final : public FailureSource {
 public:
  BoardReader(Place place, const Call& call)
      : m_place(place),
        m_board(new(allocate_for_instance(place, sizeof(FailureBoard), call)) FailureBoard) {}
  BoardReader(const BoardReader&) = delete;
  BoardReader& operator=(const BoardReader&) = delete;
  ~BoardReader() override { raw_free(m_place, m_board); }

  [[nodiscard]] FailureBoard* board() const noexcept { return m_board; }

  void drain(std::vector<Failure>& failures) override {
    const auto first_new = static_cast<std::ptrdiff_t>(failures.size());
    for (FailureRecord& record : m_board->records) {
      const Word launch = std::atomic_ref(record.launch).load(std::memory_order_acquire);
      if (launch == 0) continue;
      failures.push_back({launch, record.describe(record)});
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

 private:
  Place m_place;
  FailureBoard* m_board;
  Word m_seen_overflow = 0;
};

}  // namespace

Workspace& Workspace::of(Queue& queue, const Call& call) {
  if (!queue.workspace()) queue.workspace() = std::make_unique<Workspace>(queue, call);
  return static_cast<Workspace&>(*queue.workspace());
}

Workspace::Workspace(Queue& queue, const Call& call)
    : m_queue(queue), m_place(working_place(queue.stream())) {
  auto reader = std::make_unique<BoardReader>(shared_place(queue.stream()), call);
  m_board = reader->board();

  const bool gpu = queue.stream().asynchronous();
  m_protocol.tick_ns = queue.stream().tick_nanoseconds();
  m_protocol.ring_size = gpu ? gpu_ring_size : host_ring_size;
  m_protocol.flag_spacing = gpu ? 1 : host_flag_spacing;
  const std::size_t bytes = sizeof(Control) + sizeof(Word) * m_protocol.word_count();
  m_protocol.control = static_cast<Control*>(allocate_for_instance(m_place, bytes, call));
  m_protocol.words = reinterpret_cast<Word*>(m_protocol.control + 1);
  zero_bytes_once(queue.stream(), m_protocol.control, bytes);
  queue.failures().set_source(std::move(reader));
}

Workspace::~Workspace() { raw_free(m_place, m_protocol.control); }

Protocol Workspace::protocol_for_launch(Recording* own, std::shared_ptr<const void>& kept,
                                        const Call& call) {
  Recording* const recording = own != nullptr ? own : m_queue.recording().get();
  if (recording != nullptr) recording->keep(m_mailboxes->pin());
  const auto table = m_mailboxes->table(m_queue, call);
  kept = table;
  Protocol protocol = m_protocol;
  protocol.mailboxes = table->for_kernels();
  protocol.mailbox_count = static_cast<int>(table->spans.size());
  if (recording == nullptr) {
    protocol.launch = m_queue.count_launch();
    return protocol;
  }
  recording->keep(table);
  if (recording->launch == 0) {
    recording->launch = m_queue.count_launch();
    // Every replay has this number, so it must first forget that an earlier one has failed.
    if (own == nullptr) zero_bytes(m_queue.stream(), &m_protocol.control->failed, sizeof(Word));
  }
  protocol.launch = recording->launch;
  protocol.staleness = --m_staleness;
  return protocol;
}

void Workspace::leave_serials(std::int64_t count) {
  const Word used = Protocol::last_serial - count;
  for (Control::Turn& turn : m_protocol.control->turns)
    copy_bytes(m_queue.stream(), &turn.used_serials, &used, sizeof(used));
}

char* Workspace::at_least(Kept& kept, std::size_t bytes, const Call& call) {
  if (bytes > kept.bytes) kept = {allocate(bytes, call), bytes};
  return static_cast<char*>(kept.memory.data());
}

char* Workspace::launch_memory(std::size_t bytes, const Call& call) {
  return at_least(m_launch_memory, bytes, call);
}

char* Workspace::level_one(std::size_t bytes, PooledMemory& owner, const Call& call) {
  constexpr std::size_t most_kept = std::size_t{512} << 10;
  if (bytes <= most_kept) return at_least(m_level_one, bytes, call);
  owner = allocate(bytes, call);
  return static_cast<char*>(owner.data());
}

PooledMemory Workspace::allocate(std::size_t bytes, const Call& call) {
  return bytes == 0 ? PooledMemory() : allocate_local(m_place, bytes, m_queue, call);
}

}  // namespace Seira::Impl
