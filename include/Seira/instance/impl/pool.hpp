// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/backend/memory.hpp>
#include <Seira/instance/impl/registry.hpp>

#include <cstddef>
#include <utility>

namespace Seira {
struct PoolStats;
}  // namespace Seira

namespace Seira::Impl {

class Pool;
struct Slab;

/// A piece of pool memory. Dropping it releases the memory, which never waits.
class PooledMemory {
 public:
  PooledMemory() = default;
  PooledMemory(Pool& pool, Slab& slab, void* data, Time born) noexcept
      : m_pool(&pool), m_slab(&slab), m_data(data), m_born(born) {}
  PooledMemory(PooledMemory&& other) noexcept { swap(other); }
  PooledMemory& operator=(PooledMemory&& other) noexcept {
    PooledMemory(std::move(other)).swap(*this);
    return *this;
  }
  ~PooledMemory();

  [[nodiscard]] void* data() const noexcept { return m_data; }
  [[nodiscard]] Time born() const noexcept { return m_born; }

 private:
  void swap(PooledMemory& other) noexcept {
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
PooledMemory allocate_pooled(Place place, std::size_t bytes, const Queue* queue, const Call& call);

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

/// What the pool takes for so many bytes: four sizes to each power of two, and steps of 16 MiB from
/// 64 MiB on.
std::size_t size_class(std::size_t bytes);

}  // namespace Seira::Impl
