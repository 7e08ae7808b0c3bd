// SPDX-License-Identifier: Apache-2.0

#include "place_pool.hpp"

#include <algorithm>
#include <bit>
#include <chrono>
#include <thread>

namespace Seira::Impl {

namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20;
/// Small blocks come in batches, so that one look at the streams serves many allocations.
constexpr std::size_t max_slab_bytes = mebibyte;
constexpr std::size_t max_slab_blocks = 32;

/// Host instances reach device memory only through copies that are complete when they return.
bool blocks(Queue& queue, Place place, Lifespan life) {
  const bool reaches = place.kind != MemoryKind::Device || queue.clock().asynchronous();
  // The caller's own operation on a host instance is between two kernels.
  const bool own = &queue == current_operation() && !queue.clock().asynchronous() &&
                   !inside_kernel() && queue.stream().idle();
  return reaches && !own && queue.clock().may_use(life);
}

/// Whether the caller, inside an operation, could wait for ever: for an operation on a host
/// instance that may be waiting for the caller's, or for a graph capture of its own.
bool out_of_reach(const QueueList& queues, Place place, Lifespan life) {
  return current_operation() != nullptr && std::ranges::any_of(*queues, [&](const auto& queue) {
           return blocks(*queue, place, life) &&
                  (!queue->clock().asynchronous() ||
                   (queue.get() == current_operation() && queue->stream().capturing()));
         });
}

void wait_until_unused(Place place, Lifespan life) {
  constexpr int yields = 1000;
  for (int tries = 0; may_be_in_use(place, life); tries = std::min(tries + 1, yields)) {
    if (tries < yields) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
  }
}

}  // namespace

std::size_t size_class(std::size_t bytes) {
  const std::size_t step = std::clamp(std::bit_floor(bytes) / 4, memory_alignment, 16 * mebibyte);
  return std::max<std::size_t>(1, (bytes + step - 1) / step) * step;
}

bool may_be_in_use(Place place, Lifespan life, const Queue* except) {
  bool in_use = false;
  const QueueList queues = known_queues();
  for (const auto& queue : *queues) {
    if (queue.get() == except || !blocks(*queue, place, life)) continue;
    queue->clock().poll();
    in_use = in_use || blocks(*queue, place, life);
  }
  return in_use;
}

Pool::Pool(Place place) : m_place(place), m_capacity(capacity(place)), m_cap(m_capacity / 8) {}

PooledMemory Pool::allocate(std::size_t bytes, const Queue* queue, const Call& call) {
  const auto out_of_memory = [&](const std::string& detail) {
    call.fail("out of memory: " + std::to_string(bytes) + " bytes were asked for, and " + detail);
  };
  if (bytes > m_capacity) out_of_memory("the memory has " + std::to_string(m_capacity) + " in all");
  const std::size_t size = size_class(bytes);

  std::optional<Lifespan> oldest;
  std::optional<PooledMemory> block = take(size, queue, oldest);
  if (!block && oldest) {
    // Device memory is reused in stream order, so the caller's own stream needs no look.
    may_be_in_use(m_place, *oldest, m_place.kind == MemoryKind::Device ? queue : nullptr);
    block = take(size, queue, oldest);
  }
  while (!block && cached_bytes() + size * blocks_per_slab(size) > m_cap) {
    const std::vector<Cached> victims = choose_victims(size);
    if (victims.empty()) break;
    block = evict(victims, size);
  }
  if (!block) block = grow(size);
  while (!block) {
    const std::vector<Cached> victims = choose_victims(size);
    if (victims.empty()) out_of_memory("Views hold " + std::to_string(stats().used_bytes));
    block = evict(victims, size);
    if (!block) block = grow(size);
  }
  free_unused_slabs(m_cap);
  return std::move(*block);
}

std::optional<PooledMemory> Pool::take(std::size_t size, const Queue* queue,
                                       std::optional<Lifespan>& oldest) {
  const std::lock_guard lock(m_mutex);
  Bin& bin = m_bins[size];
  if (bin.empty()) return std::nullopt;
  oldest = bin.front().life;
  // Read under the lock, so that it holds every queue that a block in the bin has met.
  const QueueList queues = known_queues();
  for (auto cached = bin.begin(); cached != bin.end(); ++cached) {
    bool in_stream_order = false;
    bool blocked = false;
    for (const auto& other : *queues) {
      if (!blocks(*other, m_place, cached->life)) continue;
      if (other.get() == queue && m_place.kind == MemoryKind::Device) {
        in_stream_order = true;
        continue;
      }
      // An exposed queue holds every later release as well.
      if (other->clock().exposed()) return std::nullopt;
      blocked = true;
    }
    if (blocked) continue;
    // A block that is still in use keeps its age, so that its next release awaits that use too.
    PooledMemory block(*this, *cached->slab, cached->data,
                       in_stream_order ? cached->life.born : advance_time());
    --cached->slab->cached;
    m_used += size;
    bin.erase(cached);
    return block;
  }
  return std::nullopt;
}

std::optional<PooledMemory> Pool::grow(std::size_t size) {
  const std::size_t count = blocks_per_slab(size);
  auto* const data = static_cast<char*>(raw_allocate(m_place, size * count));
  if (data == nullptr) return std::nullopt;
  auto* const slab = new Slab{data, size, count, count - 1};
  const std::lock_guard lock(m_mutex);
  for (std::size_t i = count - 1; i > 0; --i) m_bins[size].push_front({slab, data + i * size, {}});
  m_reserved += size * count;
  m_peak = std::max(m_peak, m_reserved);
  m_used += size;
  return PooledMemory(*this, *slab, data, advance_time());
}

void Pool::release(Slab& slab, void* data, Time born) noexcept {
  const std::lock_guard lock(m_mutex);
  m_bins[slab.block_bytes].push_back({&slab, data, {born, advance_time()}});
  ++slab.cached;
  m_used -= slab.block_bytes;
}

std::vector<Pool::Cached> Pool::choose_victims(std::size_t size) {
  may_be_in_use(m_place, {0, current_time()});  // brings every queue's progress up to date
  const std::lock_guard lock(m_mutex);
  const QueueList queues = known_queues();
  const auto awaitable = [&](const Cached& cached) {
    return !out_of_reach(queues, m_place, cached.life);
  };
  std::optional<Cached> oldest;
  for (const auto& [bin_size, bin] : m_bins) {
    const auto first = std::ranges::find_if(bin, [&, same = bin_size == size](const Cached& each) {
      return (same || each.slab->cached == each.slab->blocks) && awaitable(each);
    });
    if (first != bin.end() && (!oldest || first->life.released < oldest->life.released)) {
      oldest = *first;
    }
  }
  if (!oldest) return {};

  Slab& slab = *oldest->slab;
  Bin& bin = m_bins[slab.block_bytes];
  const auto chosen = [&](const Cached& each) {
    return slab.block_bytes == size ? each.data == oldest->data : each.slab == &slab;
  };
  std::vector<Cached> victims;
  std::ranges::copy_if(bin, std::back_inserter(victims), chosen);
  if (!std::ranges::all_of(victims, awaitable)) return {};
  std::erase_if(bin, chosen);
  slab.cached -= victims.size();
  return victims;
}

std::optional<PooledMemory> Pool::evict(const std::vector<Cached>& victims, std::size_t size) {
  for (const Cached& victim : victims) wait_until_unused(m_place, victim.life);
  Slab* const slab = victims.front().slab;
  if (slab->block_bytes == size) {
    const std::lock_guard lock(m_mutex);
    m_used += size;
    return PooledMemory(*this, *slab, victims.front().data, advance_time());
  }
  raw_free(m_place, slab->data);
  const std::lock_guard lock(m_mutex);
  m_reserved -= slab->block_bytes * slab->blocks;
  delete slab;
  return std::nullopt;
}

void Pool::free_unused_slabs(std::size_t down_to) {
  while (cached_bytes() > down_to) {
    const std::vector<Cached> victims = choose_victims(0);
    if (victims.empty()) return;
    evict(victims, 0);
  }
}

std::size_t Pool::blocks_per_slab(std::size_t size) const {
  return std::clamp<std::size_t>(std::min(max_slab_bytes, m_cap / 4) / size, 1, max_slab_blocks);
}

std::size_t Pool::cached_bytes() {
  const std::lock_guard lock(m_mutex);
  return m_reserved - m_used;
}

PoolStats Pool::stats() {
  const std::lock_guard lock(m_mutex);
  return {m_reserved, m_used, m_peak, m_cap};
}

void Pool::set_cap(std::size_t bytes) { m_cap = bytes; }

void Pool::trim() {
  free_unused_slabs(0);
  const std::lock_guard lock(m_mutex);
  m_peak = m_reserved;
}

}  // namespace Seira::Impl
