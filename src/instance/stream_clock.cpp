// SPDX-License-Identifier: Apache-2.0

#include <Seira/instance/impl/registry.hpp>

namespace Seira::Impl {

namespace {
std::atomic<Time> logical_clock{1};
std::atomic<int> pauses{0};
thread_local int own_pauses = 0;
}  // namespace

Time current_time() noexcept { return logical_clock.load(); }
Time advance_time() noexcept { return ++logical_clock; }

PollingPause::PollingPause() {
  ++pauses;
  ++own_pauses;
  const QueueList queues = known_queues();
  for (const auto& queue : *queues) {
    if (queue->clock().asynchronous()) const std::lock_guard lock(queue->clock().m_poll_mutex);
  }
}

PollingPause::~PollingPause() {
  --own_pauses;
  --pauses;
}

bool PollingPause::held_by_caller() noexcept { return own_pauses > 0; }

StreamClock::StreamClock(Stream& stream, bool exposed)
    : m_stream(stream), m_asynchronous(stream.asynchronous()), m_exposed(exposed) {}

void StreamClock::begin_operation(bool open_ended) noexcept {
  m_last_operation.store(m_asynchronous || open_ended ? forever : current_time(),
                         std::memory_order_release);
}

void StreamClock::end_operation() noexcept {
  if (m_asynchronous) {
    m_last_operation.store(current_time(), std::memory_order_release);
    return;
  }
  // A release that has still seen the operation took its time before this, so `completed` has it.
  m_last_operation.store(0);
  // The time comes first, since the stream may be exposed and launched on at any moment.
  const Time now = current_time();
  if (!exposed()) {
    completed(now);
  } else if (m_wanted.load(std::memory_order_relaxed)) {
    poll();
  }
}

bool StreamClock::may_use(Time born) const noexcept {
  if (exposed()) return true;
  const Time last = m_last_operation.load();
  return last >= born && (!m_asynchronous || last >= m_done.load());
}

bool StreamClock::at_rest() noexcept {
  const std::unique_lock lock(m_poll_mutex, std::try_to_lock);
  return lock && !m_stopped && m_last_operation.load() == 0 && !m_stream.may_be_running();
}

bool StreamClock::runs_caller() {
  const std::lock_guard lock(m_poll_mutex);
  return !m_stopped && m_stream.runs_caller();
}

ThreadNumber StreamClock::launcher() {
  const std::lock_guard lock(m_poll_mutex);
  return m_stopped ? 0 : m_stream.launcher();
}

bool StreamClock::poll() {
  const std::lock_guard lock(m_poll_mutex);
  const Time now = current_time();
  if (m_stopped) return passed(now);
  if (!m_asynchronous) {
    const bool idle = m_last_operation.load() == 0 && (!exposed() || m_stream.glance().idle);
    m_wanted.store(!idle, std::memory_order_relaxed);
    if (idle) completed(now);
    return idle;
  }
  if (pauses > 0) return false;
  if (m_marker != nullptr) {
    if (!m_stream.ready(m_marker)) return false;
    completed(m_marker_time);
    m_stream.recycle(std::exchange(m_marker, nullptr));
  }
  const Glance glance = m_stream.glance();
  if (glance.idle) completed(now);
  m_marker = glance.marker;
  m_marker_time = now;
  return glance.idle;
}

void StreamClock::completed(Time time) noexcept {
  Time done = m_done.load(std::memory_order_relaxed);
  while (done < time && !m_done.compare_exchange_weak(done, time)) {
  }
}

void StreamClock::stop_polling() {
  const std::lock_guard lock(m_poll_mutex);
  m_stopped = true;
  if (m_marker != nullptr) m_stream.recycle(std::exchange(m_marker, nullptr));
}

}  // namespace Seira::Impl
