// SPDX-License-Identifier: Apache-2.0

#include <Seira/instance/impl/allocation.hpp>
#include <Seira/instance/pool.hpp>

#include <array>
#include <cstdlib>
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

}  // namespace

PooledMemory::~PooledMemory() {
  if (m_pool != nullptr) m_pool->release(*m_slab, m_data, m_born);
}

PooledMemory allocate_pooled(Place place, std::size_t bytes, const Queue* queue, const Call& call) {
  destroy_released_elements();
  return pool_at(place).allocate(bytes, queue, call);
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
  check_callable(nullptr, {"trim_pool", ""});
  if (place.kind == MemoryKind::Foreign) return;
  destroy_released_elements();
  pool_at(place).trim();
}

void set_pool_cap(Place place, std::size_t bytes) {
  check_callable(nullptr, {"set_pool_cap", ""});
  if (place.kind != MemoryKind::Foreign) pool_at(place).set_cap(bytes);
}

void close_pools() {
  close_allocations();
  for (const auto& each : pools) {
    if (Pool* const pool = each.load()) pool->trim();
  }
}

}  // namespace Seira::Impl
