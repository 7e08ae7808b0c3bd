// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/impl/recording.hpp>
#include <Seira/ordered/impl/mailbox_memory.hpp>
#include <Seira/ordered/impl/waiting_share.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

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
  /// The same with a launch's number and mailboxes. `kept` must live until its kernels are
  /// submitted. `own` is for a graph of Seira's own, which must begin by zeroing `Control::failed`.
  [[nodiscard]] Protocol protocol_for_launch(Recording* own, std::shared_ptr<const void>& kept,
                                             const Call& call);
  [[nodiscard]] FailureBoard* board() const noexcept { return m_board; }

  /// At least `bytes` for the next launch alone, with whatever the last one left in it.
  [[nodiscard]] char* launch_memory(std::size_t bytes, const Call& call);

  /// Level-1 scratch for the next launch; null for no bytes. The instance keeps a small one, and a
  /// large one goes back to the pool with `owner`.
  [[nodiscard]] char* level_one(std::size_t bytes, PooledMemory& owner, const Call& call);

  /// Memory for kernels that are submitted while the result lives; null for no bytes.
  [[nodiscard]] PooledMemory allocate(std::size_t bytes, const Call& call);

  [[nodiscard]] const std::shared_ptr<MailboxList>& mailboxes() const noexcept {
    return m_mailboxes;
  }
  [[nodiscard]] MailboxWords& shared_mailbox() noexcept { return m_shared_mailbox; }

  /// The instance takes it at the first call and keeps it, so that its programs keep their teams.
  [[nodiscard]] const WaitingShare& waiting_share() {
    return m_waiting_share ? *m_waiting_share : m_waiting_share.emplace(m_place.device);
  }

  /// For `make_graph`.
  [[nodiscard]] std::shared_ptr<void>& graphs() noexcept { return m_graphs; }

  /// For `Foreign::capture`.
  [[nodiscard]] std::shared_ptr<void>& capturing_instance() noexcept { return m_capturing; }

  /// Alive while a node of a `Kokkos::Graph` has this workspace.
  [[nodiscard]] std::weak_ptr<int>& graph_node() noexcept { return m_graph_node; }

  /// Uses up all but `count` serial numbers of the epoch, so that tests reach its end.
  void leave_serials(std::int64_t count);

 private:
  /// Memory that only grows.
  struct Kept {
    PooledMemory memory;
    std::size_t bytes = 0;
  };
  char* at_least(Kept& kept, std::size_t bytes, const Call& call);

  Queue& m_queue;
  Place m_place;
  Protocol m_protocol;
  /// The queue's failure log owns it.
  FailureBoard* m_board = nullptr;

  std::shared_ptr<MailboxList> m_mailboxes = std::make_shared<MailboxList>();
  MailboxWords m_shared_mailbox;
  Kept m_launch_memory;
  Kept m_level_one;
  std::shared_ptr<void> m_capturing;
  std::shared_ptr<void> m_graphs;
  std::weak_ptr<int> m_graph_node;
  std::optional<WaitingShare> m_waiting_share;
  Word m_staleness = ~Word{0};
};

}  // namespace Seira::Impl
