// SPDX-License-Identifier: Apache-2.0

#include <Seira/instance/impl/allocation.hpp>
#include <Seira/instance/impl/check_hooks.hpp>

#include <list>

namespace Seira::Impl {

namespace {

/// A released View whose elements have yet to be destroyed.
struct Doomed {
  Place place;
  PooledMemory block;
  Lifespan life;
  std::function<void()> destroy;
};

struct Allocations {
  /// Never destroyed, so that a static View can be dropped at any time.
  static Allocations& get() {
    static auto* const allocations = new Allocations;
    return *allocations;
  }

  std::mutex mutex;
  Allocation* first = nullptr;
  std::list<Doomed> doomed;
  std::atomic<bool> any_doomed{false};
};

void postpone(std::list<Doomed>& more) {
  Allocations& all = Allocations::get();
  const std::lock_guard lock(all.mutex);
  all.doomed.splice(all.doomed.end(), more);
  all.any_doomed = !all.doomed.empty();
}

}  // namespace

Allocation::Allocation(const char* space, const std::string& label, Place place, PooledMemory block,
                       std::size_t bytes)
    : ViewRecord(space, label, block.data(), bytes), m_place(place), m_block(std::move(block)) {
  // With a shape, the checker does not look for the header that Kokkos's own allocations have.
  const Region whole{reinterpret_cast<std::uintptr_t>(m_block.data()),
                     {{static_cast<std::int64_t>(bytes), 1}}};
  if (checking) Check::learn_shape({.region = whole, .label = "", .counted = true});
  Allocations& all = Allocations::get();
  const std::lock_guard lock(all.mutex);
  m_next = std::exchange(all.first, this);
  if (m_next != nullptr) m_next->m_previous = this;
}

Allocation::~Allocation() {
  {
    Allocations& all = Allocations::get();
    const std::lock_guard lock(all.mutex);
    (m_previous != nullptr ? m_previous->m_next : all.first) = m_next;
    if (m_next != nullptr) m_next->m_previous = m_previous;
  }
  if (m_take) m_take(std::move(m_block));
  if (!m_destroy) return;
  // Destructors may wait or throw, as may a look at the streams, so both are left for later.
  const Lifespan life{m_block.born(), advance_time()};
  std::list<Doomed> one;
  one.push_back({m_place, std::move(m_block), life, std::move(m_destroy)});
  postpone(one);
}

void destroy_released_elements() {
  Allocations& all = Allocations::get();
  if (!all.any_doomed || current_operation() != nullptr || inside_kernel()) return;
  std::list<Doomed> doomed;
  {
    const std::lock_guard lock(all.mutex);
    doomed.swap(all.doomed);
    all.any_doomed = false;
  }
  doomed.remove_if([](const Doomed& each) {
    if (may_be_in_use(each.place, each.life)) return false;
    each.destroy();
    return true;
  });
  postpone(doomed);
}

void close_allocations() {
  Allocations& all = Allocations::get();
  while (all.any_doomed) destroy_released_elements();
  const std::lock_guard lock(all.mutex);
  for (Allocation* each = all.first; each != nullptr; each = each->m_next) each->immortalize();
}

}  // namespace Seira::Impl
