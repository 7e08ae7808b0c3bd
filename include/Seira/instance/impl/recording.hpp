// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/impl/pool.hpp>

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

namespace Seira::Impl {

/// What a queue's part of a graph needs for as long as the graph can be replayed.
class Recording {
 public:
  /// For a graph of Seira's own, whose maker keeps both it and the graph's memory.
  Recording() = default;
  /// For the capture that is open on a queue. Until the graph is gone, it keeps every block from
  /// the pool that was in use while it was `watching`.
  static std::shared_ptr<Recording> of_capture(Queue& queue, std::uint64_t capture);

  /// Nothing may follow that replays the graph. Any thread may call it, the runtime's too.
  void end() noexcept;

  // These need an `Operation` on the queue.
  [[nodiscard]] std::uint64_t capture() const noexcept { return m_capture; }
  void keep(std::shared_ptr<const void> needed);
  /// All ordered launches of the graph have this number; it is 0 before the first.
  std::uint64_t launch = 0;

  /// Whether an operation is adding to the graph.
  void set_watching(bool watching) noexcept { m_seen = watching ? forever : current_time(); }

  [[nodiscard]] static bool any() noexcept { return count.load(std::memory_order_relaxed) > 0; }
  /// Takes a block that was in use from `born` until `dropped`, if a live graph may use it.
  static bool take(PooledMemory& memory, Time born, Time dropped);
  /// Lets go of what the graphs kept that have ended, or of what `all` kept.
  static void collect(bool all = false);

 private:
  static inline std::atomic<int> count{0};

  struct Dropped {
    PooledMemory memory;
    Time born;
    Time dropped;
  };

  std::uint64_t m_capture = 0;
  Time m_began = current_time();
  std::atomic<Time> m_seen{forever};
  std::atomic<bool> m_ended{false};
  /// These two are under the lock of the list of all recordings.
  std::vector<std::shared_ptr<const void>> m_needed;
  std::vector<Dropped> m_dropped;
};

}  // namespace Seira::Impl
