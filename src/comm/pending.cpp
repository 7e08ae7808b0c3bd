// SPDX-License-Identifier: Apache-2.0
#include "pending.hpp"

#include <sstream>

namespace Seira::Impl {

bool Patience::pause() {
  constexpr unsigned polls_before_yielding = 4096;
  constexpr unsigned polls_per_review = 256;
  if (++m_polls < polls_before_yielding) return false;
  std::this_thread::yield();
  return m_polls % polls_per_review == 0;
}

void Patience::review(const Pending& pending, Pending::Round round) {
  pending.require_sound_gpu();
  if (pending.host_timeout.count() == 0) return;
  const auto now = std::chrono::steady_clock::now();
  if (m_since == decltype(m_since)() || pending.waits_for_data(round)) m_since = now;
  if (now - m_since < pending.host_timeout) return;
  std::ostringstream cause;
  cause << "the host timed out after "
        << std::chrono::duration<double>(pending.host_timeout).count()
        << " s, and this transfer is still pending: " << pending.describe_wait();
  m_call.fail(cause.str());
}

Received wait_on_host(Pending& pending, Pending::Round round, const Call& call) {
  const auto poll = [&] {
    bool driven = false;
    pending.poll(round, driven);
  };
  poll_until(pending, round, call, poll, [&] { return pending.settled(round); });
  return pending.conclude(round, call.label);
}

}  // namespace Seira::Impl
