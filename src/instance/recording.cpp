// SPDX-License-Identifier: Apache-2.0

#include <Seira/instance/impl/recording.hpp>

#include <algorithm>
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

bool Recording::take(PooledMemory& memory, Time born) {
  const std::lock_guard lock(recordings().mutex);
  for (const auto& each : recordings().live) {
    if (each->m_ended || each->m_seen < born) continue;
    each->m_dropped.push_back(std::move(memory));
    return true;
  }
  return false;
}

void Recording::collect(bool all) {
  if (!recordings().any_ended.exchange(false) && !all) return;
  std::vector<std::shared_ptr<Recording>> ended;
  {
    const std::lock_guard lock(recordings().mutex);
    std::erase_if(recordings().live, [&](const std::shared_ptr<Recording>& each) {
      if (!all && !each->m_ended) return false;
      ended.push_back(each);
      --count;
      return true;
    });
  }
  // Outside the lock, since a block may pass on to another graph.
  for (const auto& each : ended) {
    each->m_needed.clear();
    each->m_dropped.clear();
  }
}

}  // namespace Seira::Impl
