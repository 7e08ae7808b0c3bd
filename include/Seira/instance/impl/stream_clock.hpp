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
inline constexpr Time forever = std::numeric_limits<Time>::max();
Time current_time() noexcept;
Time advance_time() noexcept;

/// While one lives, no thread's `poll` touches an asynchronous stream.
class PollingPause {
 public:
  /// Waits for the polls that are under way.
  PollingPause();
  PollingPause(const PollingPause&) = delete;
  PollingPause& operator=(const PollingPause&) = delete;
  ~PollingPause();

  [[nodiscard]] static bool held_by_caller() noexcept;
};

/// How far a stream has come, in logical time. The pool asks this in place of the stream, so a
/// release needs no call into the back end at all.
class StreamClock {
 public:
  StreamClock(Stream& stream, bool exposed);

  /// Called by the thread that holds the stream's order. An `open_ended` operation runs the
  /// application's own code, which may launch on Views that are made meanwhile.
  void begin_operation(bool open_ended) noexcept;
  void end_operation() noexcept;

  /// Whether the application can launch on the stream behind Seira's back.
  [[nodiscard]] bool exposed() const noexcept { return m_exposed.load(); }
  void set_exposed(bool exposed) noexcept { m_exposed.store(exposed); }
  [[nodiscard]] bool asynchronous() const noexcept { return m_asynchronous; }

  /// Whether unfinished work on the stream may use a block that was handed out at `born`, and is
  /// being released now.
  [[nodiscard]] bool may_use(Time born) const noexcept;
  /// Whether an operation is under way that may yet launch, though the stream is idle now.
  [[nodiscard]] bool may_launch() const noexcept { return m_last_operation.load() == forever; }
  /// True only if a host stream has no work right now. It never waits.
  [[nodiscard]] bool at_rest() noexcept;
  /// Whether all work that was submitted before `time` is known to be complete.
  [[nodiscard]] bool passed(Time time) const noexcept { return m_done.load() >= time; }
  /// Learns what can be learnt from the stream without waiting. True if it has no work left.
  bool poll();
  /// `Stream`'s members of these names, but safe while the Kokkos instance is being destroyed.
  [[nodiscard]] bool runs_caller();
  [[nodiscard]] ThreadNumber launcher();
  /// Notes that all work submitted before `time` is complete.
  void completed(Time time) noexcept;
  /// Stops all calls into the stream, which is about to go.
  void stop_polling();

 private:
  friend class PollingPause;

  Stream& m_stream;
  bool m_asynchronous;
  std::atomic<bool> m_exposed;
  /// The time up to which the latest operation can have seen Views: `forever` while it can still
  /// see more, and 0 once it has ended on a host.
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
