// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/backend/stream.hpp>

#include <atomic>
#include <cstdint>
#include <limits>
#include <mutex>

namespace Seira::Impl {

/// Logical time, one for the process. Allocations, releases and failure reports advance it.
using Time = std::uint64_t;
Time current_time() noexcept;
Time advance_time() noexcept;

/// When a block of memory was handed out and when it came back.
struct Lifespan {
  Time born = 0;
  Time released = 0;
};

/// How far a stream has come, in logical time. The pool asks this in place of the stream, so a
/// release needs no call into the back end at all.
class StreamClock {
 public:
  StreamClock(Stream& stream, bool exposed);

  /// Called by the thread that holds the stream's order.
  void begin_operation() noexcept;
  void end_operation() noexcept;

  /// Whether the application can launch on the stream behind Seira's back.
  [[nodiscard]] bool exposed() const noexcept { return m_exposed.load(); }
  void set_exposed(bool exposed) noexcept { m_exposed.store(exposed); }
  [[nodiscard]] bool asynchronous() const noexcept { return m_asynchronous; }

  /// Whether, as far as is known, unfinished work on the stream may use a block of this life.
  [[nodiscard]] bool may_use(Lifespan life) const noexcept;
  /// Learns what can be learnt from the stream without waiting.
  void poll();
  /// Notes that all work submitted before `time` is complete.
  void completed(Time time) noexcept;
  /// Stops all calls into the stream, which is about to go.
  void stop_polling();

 private:
  static constexpr Time running = std::numeric_limits<Time>::max();

  Stream& m_stream;
  bool m_asynchronous;
  std::atomic<bool> m_exposed;
  std::atomic<Time> m_last_operation{0};
  std::atomic<Time> m_done{0};
  /// A poll found a host stream busy, so the end of its operation polls again.
  std::atomic<bool> m_wanted{false};

  std::mutex m_poll_mutex;
  bool m_stopped = false;
  /// An event behind which a stream that is never idle still shows progress.
  NativeEvent m_marker = nullptr;
  Time m_marker_time = 0;
};

}  // namespace Seira::Impl
