// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/pool.hpp>

#include <chrono>
#include <limits>
#include <map>
#include <mutex>
#include <string>

#include "bin.hpp"

namespace Seira::Impl {

/// The cache of one place's memory. Its lock is never held across a call that can wait, so
/// `release` waits for nothing.
class Pool {
 public:
  explicit Pool(Place place);

  Block& allocate(std::size_t bytes, const Queue* queue, const Call& call);
  void release(Block& block) noexcept;

  /// How many released blocks of all pools have elements that are yet to be destroyed.
  static inline std::atomic<std::size_t> doomed{0};
  /// Destroys the elements that no work can be using.
  void destroy_elements();

  /// Gives back what is over the cap, as far as that needs no wait.
  void keep_to_cap();
  void trim(const Call& call);
  /// At finalize: makes the Views that are still alive harmless to drop.
  void immortalize_views();

  [[nodiscard]] PoolStats stats();
  [[nodiscard]] PoolCounts counts();
  void set_cap(std::size_t bytes) { m_cap = bytes; }
  void set_timeout(std::chrono::duration<double> timeout) { m_timeout = timeout; }
  void set_limit(std::size_t bytes) { m_limit = bytes; }

 private:
  /// These two need the lock. The first is `known_queues` without a lock of its own.
  const Queues& queues();
  /// Lists the queues whose unfinished work may use a block that is being released.
  void find_holders(Block& block);
  [[nodiscard]] const Queue* in_order_on(const Queue* queue) const;

  /// These give null if they have no block.
  Block* reuse(std::size_t size, const Queue* queue);
  Block* reuse_larger(std::size_t size, const Queue* queue);
  Block* grow(std::size_t size, std::size_t count);
  /// Counts a block as used, under the lock.
  Block* hand_out(Block* block);
  /// When the system has no more: waits for released memory, for a bounded time.
  Block& recover(std::size_t bytes, const Queue* queue, const Call& call);

  [[nodiscard]] std::size_t blocks_per_slab(std::size_t size) const;
  [[nodiscard]] bool system_has(std::size_t bytes);
  [[nodiscard]] std::size_t cached_bytes() const { return m_cached.load(); }
  void poll_holders();
  void shrink_without_waiting(std::size_t down_to);
  /// Waits for the whole GPU if it frees any, unless the place is the host. False if it frees none.
  bool free_unused_slabs(std::size_t down_to,
                         std::size_t most_slabs = std::numeric_limits<std::size_t>::max());
  /// Empty if no wait can bring any memory back.
  [[nodiscard]] std::string describe_what_is_due();

  Place m_place;
  std::size_t m_capacity;
  std::atomic<std::size_t> m_cap;
  std::atomic<std::size_t> m_limit{std::numeric_limits<std::size_t>::max()};
  std::atomic<std::chrono::duration<double>> m_timeout{std::chrono::seconds(10)};
  /// Growth since the last look at the host's available memory.
  std::atomic<std::size_t> m_unchecked{0};

  std::mutex m_mutex;
  QueueList m_queues;
  std::uint64_t m_queues_version = 0;
  std::map<std::size_t, Bin> m_bins;
  /// Blocks whose elements are yet to be destroyed. They count as used.
  WaitingRoom m_doomed;
  std::vector<Block*> m_due;
  /// These two are written under the lock. The second counts the slabs of several blocks.
  std::atomic<std::size_t> m_cached{0};
  std::atomic<std::size_t> m_shared_slab_bytes{0};
  std::size_t m_reserved = 0;
  std::size_t m_peak = 0;
  PoolCounts m_counts;
};

}  // namespace Seira::Impl
