// SPDX-License-Identifier: Apache-2.0
// How a pool hands out and takes back blocks. pool_limits.cpp has how it gives memory back.

#include "place_pool.hpp"

#include <Seira/backend/view_record.hpp>

#include <algorithm>
#include <bit>

namespace Seira::Impl {

namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20;
/// Small blocks come in batches, so that one look at the streams serves many allocations.
constexpr std::size_t max_slab_bytes = mebibyte;
constexpr std::size_t first_slab_blocks = 32;
constexpr std::size_t max_slab_blocks = 256;

}  // namespace

std::size_t size_class(std::size_t bytes) {
  const std::size_t step = std::clamp(std::bit_floor(bytes) / 4, memory_alignment, 16 * mebibyte);
  return std::max<std::size_t>(1, (bytes + step - 1) / step) * step;
}

Pool::Pool(Place place) : m_place(place), m_capacity(capacity(place)), m_cap(m_capacity / 8) {}

Block& Pool::allocate(std::size_t bytes, const Queue* queue, const Call& call) {
  if (bytes > m_capacity) {
    call.fail("out of memory: " + std::to_string(bytes) +
              " bytes were asked for, and the memory has " + std::to_string(m_capacity) +
              " in all");
  }
  const std::size_t size = size_class(bytes);
  Block* block = reuse(size, queue);
  if (block == nullptr) {
    const std::size_t count = blocks_per_slab(size);
    const std::size_t cap = m_cap;
    shrink_without_waiting(cap - std::min(cap, (count - 1) * size));
    block = grow(size, count);
  }
  if (block == nullptr) block = &recover(bytes, queue, call);
  block->maker = queue;
  block->local_to.store(nullptr, std::memory_order_relaxed);
  return *block;
}

/// Device memory is reused in stream order, unless the host could write it at once.
const Queue* Pool::in_order_on(const Queue* queue) const {
  return host_reaches(m_place) ? nullptr : queue;
}

Block* Pool::reuse(std::size_t size, const Queue* queue) {
  Queues holders;
  const auto take = [&](bool list_holders) -> Block* {
    const std::lock_guard lock(m_mutex);
    const auto bin = m_bins.find(size);
    if (bin == m_bins.end()) return nullptr;
    Block* const block = hand_out(bin->second.take(in_order_on(queue)));
    if (block == nullptr && list_holders) bin->second.waiting().list_holders(holders);
    return block;
  };
  if (Block* const block = take(true); block != nullptr || holders.empty()) return block;
  poll_each(holders, in_order_on(queue));
  return take(false);
}

Block* Pool::reuse_larger(std::size_t size, const Queue* queue) {
  const std::lock_guard lock(m_mutex);
  for (auto bin = m_bins.upper_bound(size); bin != m_bins.end(); ++bin) {
    if (Block* const block = bin->second.take(in_order_on(queue))) return hand_out(block);
  }
  return nullptr;
}

Block* Pool::grow(std::size_t size, std::size_t count) {
  void* const data = system_has(size * count) ? raw_allocate(m_place, size * count) : nullptr;
  if (data == nullptr) return nullptr;
  std::list<Slab> fresh;
  fresh.emplace_back(data, size, count);
  const std::lock_guard lock(m_mutex);
  m_reserved += size * count;
  m_cached += size * count;
  if (count > 1) m_shared_slab_bytes += size * count;
  m_peak = std::max(m_peak, m_reserved);
  return hand_out(&m_bins[size].add(std::move(fresh)));
}

Block* Pool::hand_out(Block* block) {
  if (block == nullptr) return nullptr;
  m_cached.store(cached_bytes() - block->slab->block_bytes, std::memory_order_relaxed);
  ++m_counts.allocations;
  return block;
}

/// Slabs grow with the pool, since a GPU's runtime is slow to free many. One live block keeps its
/// whole slab, so slabs of several blocks take at most half of the cap.
std::size_t Pool::blocks_per_slab(std::size_t size) const {
  const std::size_t shared = m_shared_slab_bytes;
  const std::size_t half = m_cap / 2;
  const std::size_t room = half - std::min(half, shared);
  const std::size_t wanted = std::clamp(shared / 16 / size, first_slab_blocks, max_slab_blocks);
  return std::clamp<std::size_t>(std::min(max_slab_bytes, room / 2) / size, 1, wanted);
}

const Queues& Pool::queues() {
  if (const std::uint64_t version = known_queues_version(); version != m_queues_version) {
    m_queues_version = version;
    m_queues = known_queues();
  }
  return *m_queues;
}

void Pool::find_holders(Block& block) {
  const Queue* const local_to = block.local_to.load(std::memory_order_relaxed);
  for (const auto& queue : queues()) {
    StreamClock& clock = queue->clock();
    if (!clock.may_use(block.born)) continue;
    const bool maker = queue.get() == block.maker;
    // Seira's own queues may work for the instance of the promise.
    if (local_to != nullptr && queue.get() != local_to && !maker && !queue->internal()) continue;
    if (!clock.asynchronous()) {
      // Host instances reach device memory only through copies that are complete when they return.
      if (!host_reaches(m_place)) continue;
      if (clock.at_rest()) continue;
      // The caller's own operation is between two kernels.
      if (queue.get() == current_operation() && !queue->stream().may_be_running()) continue;
    }
    // The maker is awaited last, because it can often reuse the block without waiting for itself.
    block.holders.insert(maker ? block.holders.begin() : block.holders.end(), queue);
  }
}

void Pool::release(Block& block) noexcept {
  // The time comes first: an operation that `find_holders` sees running then ends after it.
  block.released = advance_time();
  std::unique_lock lock(m_mutex);
  find_holders(block);
  if (block.destroy) {
    // Destructors may wait or throw, so they are left for later.
    if (!m_doomed.admit(block)) m_due.push_back(&block);
    ++doomed;
    return;
  }
  m_cached.store(cached_bytes() + block.slab->block_bytes, std::memory_order_relaxed);
  const bool is_free = block.slab->bin->put(block);
  lock.unlock();
  // The host frees without a wait, so this need not fall to the next allocation.
  if (is_free && m_place.kind == MemoryKind::Host && cached_bytes() > m_cap)
    free_unused_slabs(m_cap);
}

void Pool::destroy_elements() {
  Queues holders;
  {
    const std::lock_guard lock(m_mutex);
    m_doomed.list_holders(holders);
  }
  poll_each(holders);
  for (std::unique_lock lock(m_mutex);;) {
    while (Block* const block = m_doomed.next_free()) m_due.push_back(block);
    if (m_due.empty()) return;
    Block& block = *m_due.back();
    m_due.pop_back();
    --doomed;
    lock.unlock();
    std::exchange(block.destroy, nullptr)();
    lock.lock();
    m_cached += block.slab->block_bytes;
    block.slab->bin->put(block);
  }
}

void Pool::immortalize_views() {
  const std::lock_guard lock(m_mutex);
  for (auto& [size, bin] : m_bins) {
    bin.for_each_block([](Block& block) {
      if (block.record != nullptr) block.record->immortalize();
    });
  }
}

PoolStats Pool::stats() {
  const std::lock_guard lock(m_mutex);
  return {m_reserved, m_reserved - cached_bytes(), m_peak, m_cap};
}

PoolCounts Pool::counts() {
  const std::lock_guard lock(m_mutex);
  return m_counts;
}

}  // namespace Seira::Impl
