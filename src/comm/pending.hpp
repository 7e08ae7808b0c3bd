// SPDX-License-Identifier: Apache-2.0
#pragma once

// What a `Request` waits for, and the host's loop of waiting.

#include <Seira/comm/request.hpp>
#include <chrono>
#include <string>
#include <thread>

#include "connection.hpp"

namespace Seira::Impl {

/// Any thread may call its members. `round` is that of the `Posting`.
class Pending {
 public:
  using Round = std::uint64_t;

  Pending() = default;
  Pending(const Pending&) = delete;
  Pending& operator=(const Pending&) = delete;
  virtual ~Pending() = default;

  /// Whether it is complete or has failed.
  [[nodiscard]] virtual bool settled(Round round) const = 0;
  /// Takes it as far as it goes without waiting. One step of the engine serves all transfers, so
  /// `driven` tells whether a caller who polls many has had one.
  virtual void poll(Round round, bool& driven) = 0;
  /// Throws if the GPU has faulted, since then no wait could end.
  virtual void require_sound_gpu() const = 0;
  /// Whether it is still behind work of this rank, so that no other rank is to blame.
  [[nodiscard]] virtual bool waits_for_data(Round round) const = 0;
  /// What it waits for, in words that begin an error.
  [[nodiscard]] virtual std::string describe_wait() const = 0;
  /// Once it has settled. It throws if it has failed.
  virtual Received conclude(Round round, const Label& label) = 0;
  /// Orders the queue's later work after it; false if the host must wait for it instead.
  [[nodiscard]] virtual bool order_before(Round round, Queue& queue, const Call& call) = 0;

  /// How long the host waits for another rank; 0 is for ever.
  std::chrono::nanoseconds host_timeout{0};
};

/// Paces one wait of the host, and ends it after its timeout.
class Patience {
 public:
  explicit Patience(const Call& call) : m_call(call) {}

  /// After each poll in vain. True if it is time to call `review`.
  [[nodiscard]] bool pause();
  /// Throws if the wait cannot end, or has lasted too long.
  void review(const Pending& pending, Pending::Round round);

 private:
  const Call& m_call;
  unsigned m_polls = 0;
  std::chrono::steady_clock::time_point m_since;
};

/// Calls `poll` until `reached()`.
template <class Poll, class Reached>
void poll_until(const Pending& pending, Pending::Round round, const Call& call, const Poll& poll,
                const Reached& reached) {
  for (Patience patience(call); !reached();) {
    poll();
    if (reached()) return;
    if (patience.pause()) patience.review(pending, round);
  }
}

/// The host waits for it, and concludes it.
Received wait_on_host(Pending& pending, Pending::Round round, const Call& call);

}  // namespace Seira::Impl
