// SPDX-License-Identifier: Apache-2.0

#include <Seira/instance/impl/recording.hpp>
#include <Seira/instance/pool.hpp>

#include <array>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "place_pool.hpp"

namespace Seira::Impl {

namespace {

constexpr int max_devices = 64;
constexpr int kinds = static_cast<int>(MemoryKind::Foreign);

/// Pools are never destroyed, so that a static View can be dropped at any time.
std::array<std::atomic<Pool*>, std::size_t{kinds} * max_devices> pools;

std::atomic<Pool*>& slot(Place place) {
  return pools.at(static_cast<std::size_t>(place.device) * kinds +
                  static_cast<std::size_t>(place.kind));
}

Pool& pool_at(Place place) {
  Pool* pool = slot(place).load();
  if (pool != nullptr) return *pool;
  auto fresh = std::make_unique<Pool>(place);
  return slot(place).compare_exchange_strong(pool, fresh.get()) ? *fresh.release() : *pool;
}

template <class Visit>
void for_each_pool(const Visit& visit) {
  for (const auto& each : pools) {
    if (Pool* const pool = each.load()) visit(*pool);
  }
}

}  // namespace

PooledMemory::PooledMemory(Pool& pool, Block& block) noexcept
    : m_pool(&pool), m_block(&block), m_data(block.data) {}

PooledMemory::~PooledMemory() {
  if (m_pool == nullptr) return;
  if (!Recording::any() || !Recording::take(*this, m_block->born, advance_time())) release();
}

void PooledMemory::release() noexcept { std::exchange(m_pool, nullptr)->release(*m_block); }

void PooledMemory::set_record(ViewRecord* record) noexcept { m_block->record = record; }

void PooledMemory::set_destructor(std::function<void()> destroy) {
  m_block->destroy = std::move(destroy);
}

bool PooledMemory::keep_local(const Queue& queue) noexcept {
  const Queue* before = nullptr;
  return m_block->local_to.compare_exchange_strong(before, &queue) || before == &queue;
}

PooledMemory allocate_pooled(Place place, std::size_t bytes, const Queue* queue, const Call& call) {
  destroy_released_elements();
  collect_dropped_queues_when_due();
  Pool& pool = pool_at(place);
  PooledMemory memory(pool, pool.allocate(bytes, queue, call));
  pool.keep_to_cap();
  return memory;
}

PooledMemory allocate_local(Place place, std::size_t bytes, const Queue& queue, const Call& call) {
  PooledMemory memory = allocate_pooled(place, bytes, &queue, call);
  memory.keep_local(queue);
  return memory;
}

// The runtime may wait for the stream before it copies much pageable memory.
void upload_into(Queue& queue, void* to, const void* from, std::size_t bytes, const Call& call) {
  const PooledMemory pinned = allocate_local(shared_place(queue.stream()), bytes, queue, call);
  std::memcpy(pinned.data(), from, bytes);
  copy_bytes(queue.stream(), to, pinned.data(), bytes);
}

PooledMemory upload(Queue& queue, const void* from, std::size_t bytes, const Call& call) {
  PooledMemory memory = allocate_local(working_place(queue.stream()), bytes, queue, call);
  upload_into(queue, memory.data(), from, bytes, call);
  return memory;
}

void destroy_released_elements() {
  if (Pool::doomed == 0 && !Recording::any()) return;
  if (current_operation() != nullptr) return;
  if (Recording::any()) Recording::collect();
  if (Pool::doomed == 0 || inside_kernel()) return;
  // Destructors may fence or allocate, which would come back here once for each View.
  thread_local bool destroying = false;
  if (std::exchange(destroying, true)) return;
  const std::unique_ptr<bool, void (*)(bool*)> at_end(&destroying,
                                                      [](bool* flag) { *flag = false; });
  for_each_pool([](Pool& pool) { pool.destroy_elements(); });
}

void keep_pools_to_their_caps() {
  for_each_pool([](Pool& pool) { pool.keep_to_cap(); });
}

bool pool_enabled(const Call& call) {
  static const bool enabled = [&] {
    const char* const text = std::getenv("SEIRA_POOL");
    const std::string_view value = text != nullptr ? text : "";
    if (!value.empty() && value != "on" && value != "off") {
      call.fail("SEIRA_POOL is \"" + std::string(value) + "\", but must be on or off");
    }
    return value != "off";
  }();
  return enabled;
}

Place place_of(MemoryKind kind, int device, const Call& call) {
  if (!finalized()) start(call);
  if (kind != MemoryKind::Device) return {kind};
  if (device < -1 || device >= max_devices) {
    call.fail("there is no device " + std::to_string(device));
  }
  return {kind, device >= 0 ? device : default_device()};
}

PoolStats pool_stats(Place place) {
  if (place.kind == MemoryKind::Foreign || (finalized() && slot(place) == nullptr)) return {};
  return pool_at(place).stats();
}

void trim_pool(Place place) {
  const Call call{"trim_pool", ""};
  check_callable(nullptr, call);
  if (place.kind == MemoryKind::Foreign) return;
  destroy_released_elements();
  pool_at(place).trim(call);
  // Workspaces return their memory to the pool.
  if (destroy_spare_queues(place)) pool_at(place).trim(call);
}

void set_pool_cap(Place place, std::size_t bytes) {
  check_callable(nullptr, {"set_pool_cap", ""});
  if (place.kind != MemoryKind::Foreign) pool_at(place).set_cap(bytes);
}

void set_pool_timeout(Place place, std::chrono::duration<double> timeout) {
  const Call call{"set_pool_timeout", ""};
  check_callable(nullptr, call);
  if (!(timeout.count() >= 0)) call.fail("the timeout is negative or not a number");
  if (place.kind != MemoryKind::Foreign) pool_at(place).set_timeout(timeout);
}

PoolCounts pool_counts(Place place) {
  return slot(place) == nullptr ? PoolCounts() : pool_at(place).counts();
}

void set_pool_limit(Place place, std::size_t bytes) { pool_at(place).set_limit(bytes); }

void close_pools() {
  while (Pool::doomed > 0) destroy_released_elements();
  for_each_pool([](Pool& pool) {
    pool.immortalize_views();
    pool.trim({"finalize", ""});
  });
}

}  // namespace Seira::Impl
