// SPDX-License-Identifier: Apache-2.0

#include <Seira/instance/impl/recording.hpp>

#include <algorithm>
#include <iterator>
#include <mutex>

namespace Seira::Impl {

namespace {

struct Recordings {
  std::mutex mutex;
  std::vector<std::shared_ptr<Recording>> live;
  std::atomic<bool> any_ended{false};
};

/// Never destroyed, since the runtime may destroy a graph while the process exits.
Recordings& recordings() {
  static auto* const all = new Recordings;
  return *all;
}

}  // namespace

std::shared_ptr<Recording> Recording::of_capture(Queue& queue, std::uint64_t capture) {
  auto recording = std::make_shared<Recording>();
  recording->m_capture = capture;
  recording->keep(queue.graph_token());
  {
    const std::lock_guard lock(recordings().mutex);
    recordings().live.push_back(recording);
    ++count;
  }
  queue.stream().after_captured_graph([weak = std::weak_ptr(recording)] {
    if (const auto alive = weak.lock()) alive->end();
  });
  return recording;
}

void Recording::end() noexcept {
  m_ended = true;
  recordings().any_ended = true;
}

void Recording::keep(std::shared_ptr<const void> needed) {
  const std::lock_guard lock(recordings().mutex);
  m_needed.push_back(std::move(needed));
}

bool Recording::take(PooledMemory& memory, Time born, Time dropped) {
  const std::lock_guard lock(recordings().mutex);
  for (const auto& each : recordings().live) {
    if (each->m_ended || each->m_seen < born || each->m_began >= dropped) continue;
    each->m_dropped.push_back({std::move(memory), born, dropped});
    return true;
  }
  return false;
}

void Recording::collect(bool all) {
  if (!recordings().any_ended.exchange(false) && !all) return;
  std::vector<std::shared_ptr<const void>> needed;
  std::vector<Dropped> blocks;
  {
    const std::lock_guard lock(recordings().mutex);
    std::erase_if(recordings().live, [&](const std::shared_ptr<Recording>& each) {
      if (!all && !each->m_ended) return false;
      std::ranges::move(std::exchange(each->m_needed, {}), std::back_inserter(needed));
      std::ranges::move(std::exchange(each->m_dropped, {}), std::back_inserter(blocks));
      --count;
      return true;
    });
  }
  // Outside the lock, since a block may pass on to another graph.
  for (Dropped& each : blocks) {
    if (!take(each.memory, each.born, each.dropped)) each.memory.release();
  }
}

}  // namespace Seira::Impl
