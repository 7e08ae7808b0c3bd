// SPDX-License-Identifier: Apache-2.0
// How a pool gives memory back: at its cap, on request, and when the system has no more.

#include <Seira/backend/host/memory.hpp>

#include <algorithm>
#include <thread>

#include "place_pool.hpp"

namespace Seira::Impl {

namespace {

/// Polls each queue of a GPU, and tells whether `condition(queue, idle)` holds for all.
template <class Condition>
bool all_gpu_queues(const Condition& condition) {
  const QueueList queues = known_queues();
  return std::ranges::all_of(*queues, [&](const auto& queue) {
    return !queue->clock().asynchronous() || condition(*queue, queue->clock().poll());
  });
}

/// Whether the caller could wait for ever: for an operation on a host instance that may be waiting
/// for the caller's, or for a graph capture of its own.
bool out_of_reach(Queue& queue) {
  if (PollingPause::held_by_caller()) return true;
  if (current_operation() == nullptr) return false;
  return !queue.clock().asynchronous() ||
         (&queue == current_operation() && queue.stream().capturing());
}

}  // namespace

/// A host grants memory that it does not have, and ends the process when that is touched.
bool Pool::system_has(std::size_t bytes) {
  constexpr std::size_t between_looks = std::size_t{32} << 20;
  constexpr std::size_t left_to_others = std::size_t{128} << 20;
  if (stats().reserved_bytes + bytes > m_limit) return false;
  if (m_place.kind != MemoryKind::Host && m_place.kind != MemoryKind::Pinned) return true;
  if (m_unchecked.fetch_add(bytes) + bytes < between_looks) return true;
  if (available_host_memory() < bytes + left_to_others) return false;
  m_unchecked = 0;
  return true;
}

void Pool::poll_holders() {
  Queues holders;
  {
    const std::lock_guard lock(m_mutex);
    for (auto& [size, bin] : m_bins) {
      bin.settle();
      bin.waiting().list_holders(holders);
    }
  }
  poll_each(holders);
}

bool Pool::free_unused_slabs(std::size_t down_to, std::size_t most_slabs) {
  std::list<Slab> slabs;
  {
    const std::lock_guard lock(m_mutex);
    for (auto& [size, bin] : m_bins) bin.settle();
    const auto age = [](Bin& bin) {
      return bin.unused().empty() ? forever : bin.unused().front().free.back()->released;
    };
    while (cached_bytes() > down_to && slabs.size() < most_slabs) {
      const auto oldest = std::ranges::min_element(
          m_bins, {}, [&](auto& size_and_bin) { return age(size_and_bin.second); });
      std::list<Slab>& unused = oldest->second.unused();
      if (unused.empty()) break;
      slabs.splice(slabs.end(), unused, unused.begin());
      const Slab& slab = slabs.back();
      m_reserved -= slab.bytes();
      m_cached -= slab.bytes();
      if (slab.blocks.size() > 1) m_shared_slab_bytes -= slab.bytes();
      if (oldest->second.empty()) m_bins.erase(oldest);
    }
  }
  for (const Slab& slab : slabs) raw_free(m_place, slab.data);
  return !slabs.empty();
}

void Pool::shrink_without_waiting(std::size_t down_to) {
  if (cached_bytes() <= down_to) return;
  if (m_place.kind == MemoryKind::Host) {
    poll_holders();
    free_unused_slabs(down_to);
    return;
  }
  const auto is_idle = [](Queue& queue, bool idle) {
    return idle && (!queue.clock().may_launch() || &queue == current_operation());
  };
  if (!all_gpu_queues(is_idle)) return;
  poll_holders();
  // Each free would wait for work that another thread has begun since.
  while (free_unused_slabs(down_to, 1) && all_gpu_queues(is_idle)) {
  }
}

void Pool::keep_to_cap() { shrink_without_waiting(m_cap); }

void Pool::trim(const Call& call) {
  std::map<std::shared_ptr<Queue>, Time> latest;
  {
    const std::lock_guard lock(m_mutex);
    for (const auto& [size, bin] : m_bins) {
      bin.waiting().for_each([&](const Block& block) {
        for (const auto& queue : block.holders)
          latest[queue] = std::max(latest[queue], block.released);
      });
    }
  }
  for (const auto& [queue, time] : latest) {
    for (queue->clock().poll(); !queue->clock().passed(time); queue->clock().poll()) {
      if (out_of_reach(*queue)) break;
      queue->refuse_if_inside_kernel(call);
      std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
  }
  free_unused_slabs(0);
  const std::lock_guard lock(m_mutex);
  m_peak = m_reserved;
  queues();  // lets go of those that are gone
}

Block& Pool::recover(std::size_t bytes, const Queue* queue, const Call& call) {
  const std::size_t size = size_class(bytes);
  const Time start = advance_time();
  const auto began = std::chrono::steady_clock::now();
  // A GPU frees only after all its work. Once the work of before `start` has ended, what follows
  // is unlikely to be waiting for the caller.
  const auto has_moved_on = [&](Queue& each, bool /*idle*/) { return each.clock().passed(start); };
  for (bool waited = false;; waited = true) {
    destroy_released_elements();
    poll_holders();
    // What comes back between this and the tries below is found in the next round.
    const std::string due = describe_what_is_due();
    Block* block = reuse(size, queue);
    if (block == nullptr) {
      if (m_place.kind == MemoryKind::Host || all_gpu_queues(has_moved_on)) free_unused_slabs(0);
      block = grow(size, 1);
    }
    if (block == nullptr) block = reuse_larger(size, queue);
    if (block != nullptr) return *block;

    if (due.empty() || (waited && std::chrono::steady_clock::now() - began >= m_timeout.load())) {
      call.fail("out of memory: " + std::to_string(bytes) +
                " bytes were asked for, and Views hold " + std::to_string(stats().used_bytes) +
                (due.empty() ? "" : "; the pool's timeout has passed, and " + due));
    }
    if (!waited) {
      const std::lock_guard lock(m_mutex);
      ++m_counts.waits;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

std::string Pool::describe_what_is_due() {
  std::map<std::shared_ptr<Queue>, std::size_t> held;
  std::size_t unused = 0;
  {
    const auto count = [&](const Block& block) {
      for (const auto& queue : block.holders) {
        if (!queue->clock().passed(block.released)) held[queue] += block.slab->block_bytes;
      }
    };
    const std::lock_guard lock(m_mutex);
    m_doomed.for_each(count);
    for (auto& [size, bin] : m_bins) {
      bin.settle();
      bin.waiting().for_each(count);
      for (const Slab& slab : bin.unused()) unused += slab.bytes();
    }
  }
  std::string text;
  const auto add = [&](const std::string& part) { text += (text.empty() ? "" : "; ") + part; };
  for (const auto& [queue, bytes] : held) {
    add("unfinished work on " + queue->name() + " holds " + std::to_string(bytes) +
        " bytes of dropped Views");
  }
  if (unused == 0) return text;
  std::string busy;
  (void)all_gpu_queues([&](Queue& queue, bool idle) {
    if (!idle) busy += (busy.empty() ? " before the work ends on " : " and on ") + queue.name();
    return true;
  });
  add(std::to_string(unused) + " cached bytes cannot be freed" + busy);
  return text;
}

}  // namespace Seira::Impl
