// SPDX-License-Identifier: Apache-2.0
// What becomes of the queues of dropped instances.

#include <Seira/instance/impl/check_hooks.hpp>

#include <algorithm>

#include "registry.hpp"

namespace Seira::Impl {

namespace {

/// Kokkos fences when it destroys an instance, and refuses to do it inside an OpenMP region.
bool may_destroy_instances() {
  const QueueList queues = known_queues();
  return current_operation() == nullptr && !in_openmp_region() && !inside_kernel() &&
         std::ranges::none_of(*queues, [](const auto& queue) {
           return queue->origin() == Origin::Default && queue->stream().obstacle() != nullptr;
         });
}

bool is_idle(Queue& queue) { return !queue.clock().may_launch() && queue.clock().poll(); }

}  // namespace

bool Registry::reclaim(Entry& entry) {
  Queue& queue = *entry.queue;
  if (!entry.reusable() || entry.handles > 0 || queue.graph_token().use_count() > 1) return false;
  if (queue.clock().exposed() && !queue.stream().sole_owner()) return false;
  if (!is_idle(queue) || queue.failures().has_unreported()) return false;
  queue.clock().set_exposed(false);
  return true;
}

void Registry::collect() {
  if (m_dropped == 0) return;
  const std::size_t before = m_entries.size();
  for (auto next = m_entries.begin(); next != m_entries.end();) {
    const auto entry = next++;
    if (!reclaim(*entry)) continue;
    m_spare.splice(m_spare.end(), m_entries, entry);
    --m_dropped;
  }
  if (m_entries.size() < before) publish();
  m_calls_to_pass = static_cast<std::ptrdiff_t>(m_entries.size());
}

void Registry::collect_now() {
  const std::lock_guard lock(m_mutex);
  collect();
}

void Registry::collect_when_due() {
  if (m_dropped > spares_kept && --m_calls_to_pass < 0) collect_now();
}

void Registry::after_drop() noexcept try {
  {
    const std::lock_guard lock(m_mutex);
    // Both steps look at every queue, so they wait until that pays for a share of them.
    if (m_dropped <= spares_kept || 2 * m_dropped < m_entries.size()) return;
    collect();
  }
  shed(spares_kept);
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next wait throws a GPU's failure too
}

void Registry::destroy(const Entry& spare) {
  // To the checker, Kokkos's fences here must not order the application's work.
  const CheckScope checked(checking ? Check::begin_silence() : nullptr);
  Queue& queue = *spare.queue;
  queue.clock().stop_polling();
  close(queue);
  const std::lock_guard lock(m_creation_mutex);
  queue.stream().detach().reset();
}

bool Registry::shed(std::size_t keep) {
  if (spare_count() <= keep || !may_destroy_instances()) return false;
  bool any = false;
  for (;;) {
    const QueueList queues = list();
    if (!std::ranges::all_of(*queues, [](const auto& queue) { return is_idle(*queue); }))
      return any;
    // One look at all the queues pays for as many destructions.
    for (std::size_t i = 0; i < queues->size(); ++i) {
      Entries one;
      {
        const std::lock_guard lock(m_mutex);
        if (m_spare.size() <= keep) return any;
        one.splice(one.end(), m_spare, m_spare.begin());
      }
      destroy(one.front());
      any = true;
    }
  }
}

bool Registry::shed_on_device(int device) {
  if (!may_destroy_instances()) return false;
  Entries chosen;
  {
    const std::lock_guard lock(m_mutex);
    for (auto next = m_spare.begin(); next != m_spare.end();) {
      const auto entry = next++;
      if (working_place(entry->queue->stream()) == Place{MemoryKind::Device, device})
        chosen.splice(chosen.end(), m_spare, entry);
    }
  }
  for (const Entry& entry : chosen) destroy(entry);
  return !chosen.empty();
}

std::size_t Registry::spare_count() {
  const std::lock_guard lock(m_mutex);
  return m_spare.size();
}

void collect_dropped_queues_when_due() { Registry::get().collect_when_due(); }

void shed_spare_queues() {
  Registry::get().collect_now();
  Registry::get().shed(Registry::spares_kept);
}

bool destroy_spare_queues(Place place) {
  Registry& registry = Registry::get();
  registry.collect_now();
  const bool on_device = place.kind == MemoryKind::Device && registry.shed_on_device(place.device);
  return registry.shed(0) || on_device;
}

std::size_t spare_queue_count() { return Registry::get().spare_count(); }

}  // namespace Seira::Impl
