// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/pool.hpp>
#include <Seira/ordered/impl/protocol.hpp>
#include <Seira/ordered/mailbox.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace Seira::Impl {

/// What the ordered kernels of one instance keep between launches. All members but `drain` need an
/// `Operation` on that instance.
class Workspace final : public FailureSource {
 public:
  /// A mailbox tag is the low half of a serial number, and 0 is an empty slot. Before the numbers
  /// pass this, a new epoch begins: flags and mailboxes are cleared, and numbers start again at 1.
  static constexpr Word last_serial = 0xFFFFFFFE;

  /// Makes the queue's workspace at its first use.
  static Workspace& of(Queue& queue, const Call& call);

  Workspace(Queue& queue, const Call& call);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace() override;

  /// The protocol of the next launch. It counts only once `launched` is called.
  [[nodiscard]] Protocol begin(std::int64_t blocks, std::uint64_t timeout_ns);
  void launched(const Protocol& protocol) noexcept;

  [[nodiscard]] FailureBoard* board() const noexcept { return m_board; }
  /// At least `bytes` for the next launch alone, with whatever the last one left in it.
  [[nodiscard]] char* level_one_scratch(std::size_t bytes, const Call& call) {
    return static_cast<char*>(reserve(m_scratch, bytes, call));
  }
  /// The same, for the kernel's own use.
  [[nodiscard]] void* launch_memory(std::size_t bytes, const Call& call) {
    return reserve(m_launch_memory, bytes, call);
  }
  /// Has `bytes` at `data` zeroed at each new epoch, while `owner` lives.
  void add_mailbox(const std::weak_ptr<void>& owner, void* data, std::size_t bytes);

  [[nodiscard]] MailboxWords& shared_mailbox() noexcept { return m_shared_mailbox; }

  /// Moves the serial numbers ahead, so that tests reach the end of an epoch.
  void skip_to(Word serial) noexcept { m_next_serial = std::max(m_next_serial, serial); }

  void drain(std::vector<Failure>& failures) override;

 private:
  struct MailboxMemory {
    std::weak_ptr<void> owner;
    void* data;
    std::size_t bytes;
  };

  struct Reserve {
    PooledMemory block;
    std::size_t bytes = 0;
  };

  void* reserve(Reserve& memory, std::size_t bytes, const Call& call);
  [[nodiscard]] std::size_t flag_bytes() const noexcept;
  void begin_epoch();

  Queue& m_queue;
  Place m_working_place;
  Place m_shared_place;
  Protocol m_next;
  Word m_next_serial = 1;
  FailureBoard* m_board = nullptr;
  Word m_seen_overflow = 0;

  MailboxWords m_shared_mailbox;
  Reserve m_scratch;
  Reserve m_launch_memory;
  std::vector<MailboxMemory> m_mailboxes;
};

}  // namespace Seira::Impl
