// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/backend/memory.hpp>
#include <Seira/instance/registry.hpp>

#include <cstddef>
#include <functional>
#include <utility>

namespace Seira {

/// A pool's size in bytes. Requests are rounded up by at most a quarter, to at least 256 bytes.
struct PoolStats {
  std::size_t reserved_bytes = 0;       ///< held from the system: in use or cached
  std::size_t used_bytes = 0;           ///< behind live Views
  std::size_t peak_reserved_bytes = 0;  ///< since the last `trim_pool`
  std::size_t cap_bytes = 0;            ///< the limit on cached memory
};

namespace Impl {

class Pool;
struct Slab;

/// A piece of pool memory. Dropping it releases the memory, which never waits.
class Block {
 public:
  Block() = default;
  Block(Pool& pool, Slab& slab, void* data, Time born) noexcept
      : m_pool(&pool), m_slab(&slab), m_data(data), m_born(born) {}
  Block(Block&& other) noexcept { swap(other); }
  Block& operator=(Block&& other) noexcept {
    Block(std::move(other)).swap(*this);
    return *this;
  }
  ~Block();

  [[nodiscard]] void* data() const noexcept { return m_data; }
  [[nodiscard]] Time born() const noexcept { return m_born; }

 private:
  void swap(Block& other) noexcept {
    std::swap(m_pool, other.m_pool);
    std::swap(m_slab, other.m_slab);
    std::swap(m_data, other.m_data);
    std::swap(m_born, other.m_born);
  }

  Pool* m_pool = nullptr;
  Slab* m_slab = nullptr;
  void* m_data = nullptr;
  Time m_born = 0;
};

/// Memory for work on `queue`. Device memory may still be in use by earlier work on that queue;
/// all other memory, and all memory for a null queue, is free at once.
Block allocate_block(Place place, std::size_t bytes, const Queue* queue, const Call& call);

/// Whether unfinished work on any known instance may still use memory of this place and life.
bool may_be_in_use(Place place, Lifespan life, const Queue* except = nullptr);

/// False under `SEIRA_POOL=off`.
bool pool_enabled(const Call& call);

PoolStats pool_stats(Place place);
void trim_pool(Place place);
void set_pool_cap(Place place, std::size_t bytes);
/// Frees all cached memory for good, once all work is complete.
void close_pools();

/// `device` as in `InstanceOptions`.
Place place_of(MemoryKind kind, int device, const Call& call);

}  // namespace Impl

template <class T>
concept MemorySpace = Kokkos::is_memory_space_v<T>;

/// The size of a memory space's pool. `device` matters for device memory alone; -1 is Kokkos's.
template <MemorySpace Space = Kokkos::DefaultExecutionSpace::memory_space>
[[nodiscard]] PoolStats pool_stats(int device = -1) {
  return Impl::pool_stats(Impl::place_of(Impl::memory_kind<Space>, device, {"pool_stats", ""}));
}

/// Gives cached memory back to the system. The host waits for the work that may still use it, and
/// a GPU's runtime waits for the whole device when it frees.
template <MemorySpace Space = Kokkos::DefaultExecutionSpace::memory_space>
void trim_pool(int device = -1) {
  Impl::trim_pool(Impl::place_of(Impl::memory_kind<Space>, device, {"trim_pool", ""}));
}

/// Limits a pool's cached memory, by default to an eighth of the physical memory. An allocation
/// that would pass the cap waits for the oldest released blocks, and reuses or frees them.
template <MemorySpace Space = Kokkos::DefaultExecutionSpace::memory_space>
void set_pool_cap(std::size_t bytes, int device = -1) {
  Impl::set_pool_cap(Impl::place_of(Impl::memory_kind<Space>, device, {"set_pool_cap", ""}), bytes);
}

}  // namespace Seira
