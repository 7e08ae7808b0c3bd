// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/impl/pool.hpp>
#include <Seira/ordered/impl/protocol.hpp>

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace Seira::Impl {

/// Zeroed words on a queue, which its kernels clear at each new epoch. Copies share them.
class MailboxWords {
 public:
  MailboxWords() = default;
  MailboxWords(Queue& queue, const Label& label, std::int64_t slots, int words_per_slot);

  /// The queue's own words, grown if need be.
  static MailboxWords shared(Queue& queue, std::int64_t slots, int words_per_slot);

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Word* data() const { return m_words.data(); }

 private:
  /// A View for its count alone, which kernels can copy; the memory may be a device's.
  Kokkos::View<Word*, Kokkos::HostSpace> m_words;
};

/// The live mailboxes of one queue. Any kernel there may begin an epoch, so each is given a table
/// of them all.
class MailboxList : public std::enable_shared_from_this<MailboxList> {
 public:
  /// It never changes once kernels have it. Its holder keeps the memory of every listed mailbox
  /// from the pool, and lets go once the launch is submitted, when the pool's own rule takes over.
  struct Table {
    std::vector<WordSpan> spans;
    /// A copy for a GPU, in memory that it shares with the host, so that making it submits nothing.
    PooledMemory pinned;
    std::vector<std::shared_ptr<PooledMemory>> dropped;

    [[nodiscard]] const WordSpan* for_kernels() const {
      return pinned.data() != nullptr ? static_cast<WordSpan*>(pinned.data()) : spans.data();
    }
  };

  /// These two need an `Operation` on the queue.
  void add(WordSpan span);
  [[nodiscard]] std::shared_ptr<const Table> table(Queue& queue, const Call& call);

  /// While the result lives, the mailboxes that are alive now stay in the list, and all that are
  /// in the list now keep their memory.
  [[nodiscard]] std::shared_ptr<const void> pin();

  /// Any thread may call it, and it never waits for a launch.
  void remove(PooledMemory memory);

 private:
  struct Entry {
    std::int64_t count = 0;
    int pins = 0;
    /// Empty until it is dropped.
    std::shared_ptr<PooledMemory> memory = std::make_shared<PooledMemory>();
  };

  /// Takes a mailbox off the list if it is dropped and not pinned. It ends the lock.
  void settle(Word* words, std::unique_lock<std::mutex> lock);

  std::mutex m_mutex;
  std::map<Word*, Entry> m_spans;
  std::uint64_t m_removals = 0;
  /// Null once the list has changed.
  std::shared_ptr<Table> m_current;
  /// The one that a launch may be holding.
  std::weak_ptr<Table> m_latest;
};

}  // namespace Seira::Impl
