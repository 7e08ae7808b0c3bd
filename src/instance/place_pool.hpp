// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/pool.hpp>

#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

namespace Seira::Impl {

/// One allocation from the system, cut into blocks of one size.
struct Slab {
  void* data;
  std::size_t block_bytes;
  std::size_t blocks;
  std::size_t cached;  ///< how many of its blocks are in the pool's bin
};

/// The cache of one place's memory. Its lock is never held across a call into a back end, so
/// `release` waits for nothing.
class Pool {
 public:
  explicit Pool(Place place);

  PooledMemory allocate(std::size_t bytes, const Queue* queue, const Call& call);
  void release(Slab& slab, void* data, Time born) noexcept;

  [[nodiscard]] PoolStats stats();
  void set_cap(std::size_t bytes);
  void trim();

 private:
  struct Cached {
    Slab* slab;
    void* data;
    Lifespan life;
  };
  /// Released blocks of one size, oldest first.
  using Bin = std::deque<Cached>;

  std::optional<PooledMemory> take(std::size_t size, const Queue* queue,
                                   std::optional<Lifespan>& oldest);
  std::optional<PooledMemory> grow(std::size_t size);
  /// Removes the oldest block of `size`, or all blocks of an unused slab, whichever is older.
  std::vector<Cached> choose_victims(std::size_t size);
  /// Waits for the victims, then returns the one of `size` or frees their slab.
  std::optional<PooledMemory> evict(const std::vector<Cached>& victims, std::size_t size);
  void free_unused_slabs(std::size_t down_to);
  [[nodiscard]] std::size_t blocks_per_slab(std::size_t size) const;
  [[nodiscard]] std::size_t cached_bytes();

  Place m_place;
  std::size_t m_capacity;
  std::atomic<std::size_t> m_cap;

  std::mutex m_mutex;
  std::map<std::size_t, Bin> m_bins;
  std::size_t m_reserved = 0;
  std::size_t m_used = 0;
  std::size_t m_peak = 0;
};

}  // namespace Seira::Impl
