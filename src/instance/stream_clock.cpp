// SPDX-License-Identifier: Apache-2.0

#include <Seira/instance/impl/stream_clock.hpp>

namespace Seira::Impl {

namespace {
std::atomic<Time> logical_clock{1};
}

Time current_time() noexcept { return logical_clock.load(); }
Time advance_time() noexcept { return ++logical_clock; }

StreamClock::StreamClock(Stream& stream, bool exposed)
    : m_stream(stream), m_asynchronous(stream.asynchronous()), m_exposed(exposed) {}

void StreamClock::begin_operation() noexcept {
  // What was released before an operation on an idle host stream need not wait for that operation.
  const Time now = current_time();
  if (!m_asynchronous && !exposed()) completed(now);
  m_last_operation.store(running, std::memory_order_release);
}

void StreamClock::end_operation() noexcept {
  const Time now = current_time();
  m_last_operation.store(now, std::memory_order_release);
  if (m_asynchronous) return;
  if (!exposed()) {
    completed(now);
  } else if (m_wanted.load(std::memory_order_relaxed)) {
    poll();
  }
}

bool StreamClock::may_use(Lifespan life) const noexcept {
  const Time done = m_done.load();
  if (done >= life.released) return false;
  if (exposed()) return true;
  const Time last = m_last_operation.load();
  if (!m_asynchronous) return last == running;
  return last >= life.born && last >= done;
}

void StreamClock::poll() {
  const std::lock_guard lock(m_poll_mutex);
  if (m_stopped) return;
  const Time now = current_time();
  if (!m_asynchronous) {
    const bool idle = m_last_operation.load() != running && m_stream.idle();
    m_wanted.store(!idle, std::memory_order_relaxed);
    if (idle) completed(now);
    return;
  }
  if (m_marker != nullptr) {
    if (!m_stream.ready(m_marker)) return;
    completed(m_marker_time);
    m_stream.recycle(std::exchange(m_marker, nullptr));
  }
  if (m_stream.idle()) {
    completed(now);
  } else {
    m_marker = m_stream.record();
    m_marker_time = now;
  }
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
