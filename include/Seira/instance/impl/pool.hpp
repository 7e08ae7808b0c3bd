// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/backend/memory.hpp>
#include <Seira/instance/impl/registry.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>

namespace Seira {
struct PoolStats;
}  // namespace Seira

namespace Seira::Impl {

class Pool;
struct Block;
class ViewRecord;

/// A piece of pool memory. Dropping it releases the memory, which never waits.
class PooledMemory {
 public:
  PooledMemory() = default;
  PooledMemory(Pool& pool, Block& block) noexcept;
  PooledMemory(PooledMemory&& other) noexcept { swap(other); }
  PooledMemory& operator=(PooledMemory&& other) noexcept {
    PooledMemory(std::move(other)).swap(*this);
    return *this;
  }
  ~PooledMemory();

  [[nodiscard]] void* data() const noexcept { return m_data; }

  /// Names the View that has this memory, so that finalize finds it; null for none.
  void set_record(ViewRecord* record) noexcept;
  /// `destroy` ends the elements' lives after the release, once no work can be using them.
  void set_destructor(std::function<void()> destroy);
  /// Promises that no other queue uses it. False if it has been promised to another.
  bool keep_local(const Queue& queue) noexcept;

 private:
  friend class Recording;

  /// Gives it to the pool, whatever graphs there are.
  void release() noexcept;

  void swap(PooledMemory& other) noexcept {
    std::swap(m_pool, other.m_pool);
    std::swap(m_block, other.m_block);
    std::swap(m_data, other.m_data);
  }

  Pool* m_pool = nullptr;
  Block* m_block = nullptr;
  void* m_data = nullptr;
};

/// Memory for work on `queue`. Device memory may still be in use by earlier work on that queue;
/// all other memory, and all memory for a null queue, is free at once.
PooledMemory allocate_pooled(Place place, std::size_t bytes, const Queue* queue, const Call& call);

/// The same for memory that no other queue will use.
PooledMemory allocate_local(Place place, std::size_t bytes, const Queue& queue, const Call& call);

/// Fills memory of a queue's kernels, after the work already there. `from` may be dropped on
/// return. The caller holds an `Operation`.
void upload_into(Queue& queue, void* to, const void* from, std::size_t bytes, const Call& call);
/// The same into new memory, for kernels that are submitted while the result lives.
PooledMemory upload(Queue& queue, const void* from, std::size_t bytes, const Call& call);

/// Takes back what graphs have kept, and runs the element destructors that are due. Does nothing
/// inside a kernel or an operation.
void destroy_released_elements();
/// Has every pool give back what is over its cap, as far as that needs no wait.
void keep_pools_to_their_caps();

/// False under `SEIRA_POOL=off`.
bool pool_enabled(const Call& call);

PoolStats pool_stats(Place place);
void trim_pool(Place place);
void set_pool_cap(Place place, std::size_t bytes);
void set_pool_timeout(Place place, std::chrono::duration<double> timeout);

/// For tests: how many blocks a pool has ever handed out, and how many of those calls waited.
struct PoolCounts {
  std::uint64_t allocations = 0;
  std::uint64_t waits = 0;
};
PoolCounts pool_counts(Place place);
/// For tests: has a pool act as if the system had only so many bytes for it.
void set_pool_limit(Place place, std::size_t bytes);

/// Frees all cached memory for good, once all work is complete.
void close_pools();

/// `device` as in `InstanceOptions`.
Place place_of(MemoryKind kind, int device, const Call& call);

/// What the pool takes for so many bytes: four sizes to each power of two, and steps of 16 MiB from
/// 64 MiB on.
std::size_t size_class(std::size_t bytes);

}  // namespace Seira::Impl
