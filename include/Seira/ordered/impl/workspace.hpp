// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/ordered/impl/mailbox_memory.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>

namespace Seira::Impl {

/// The memory that the ordered kernels of one instance keep between launches. All members need an
/// `Operation` on that instance.
class Workspace final : public QueueWorkspace {
 public:
  /// Makes the queue's workspace at its first use.
  static Workspace& of(Queue& queue, const Call& call);

  Workspace(Queue& queue, const Call& call);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace() override;

  /// With the instance's memory filled in.
  [[nodiscard]] const Protocol& protocol() const noexcept { return m_protocol; }
  [[nodiscard]] FailureBoard* board() const noexcept { return m_board; }

  /// At least `bytes` for the next launch alone, with whatever the last one left in it.
  [[nodiscard]] char* level_one_scratch(std::size_t bytes, const Call& call) {
    return static_cast<char*>(reserve(m_scratch, bytes, call));
  }
  /// The same, for the kernel's own use.
  [[nodiscard]] void* launch_memory(std::size_t bytes, const Call& call) {
    return reserve(m_launch_memory, bytes, call);
  }

  /// A copy for the next launch alone. `data` may be dropped on return.
  [[nodiscard]] const void* upload(const void* data, std::size_t bytes, const Call& call);

  [[nodiscard]] const std::shared_ptr<MailboxList>& mailboxes() const noexcept {
    return m_mailboxes;
  }
  [[nodiscard]] MailboxWords& shared_mailbox() noexcept { return m_shared_mailbox; }

  /// Uses up all but `count` serial numbers of the epoch, so that tests reach its end.
  void leave_serials(std::int64_t count);

 private:
  struct Reserve {
    PooledMemory memory;
    std::size_t bytes = 0;
  };

  void* reserve(Reserve& reserved, std::size_t bytes, const Call& call);

  Queue& m_queue;
  Place m_place;
  Protocol m_protocol;
  /// The queue's failure log owns it.
  FailureBoard* m_board = nullptr;

  std::shared_ptr<MailboxList> m_mailboxes = std::make_shared<MailboxList>();
  MailboxWords m_shared_mailbox;
  Reserve m_scratch;
  Reserve m_launch_memory;
  Reserve m_upload;
};

}  // namespace Seira::Impl
