// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "carrier.hpp"

namespace Seira::Impl {

/// Keeps all carriers for as long as they are needed, and pumps those of a GPU on a thread of its
/// own. The engine's thread cannot do that: it calls the GPU's runtime, and such a call may wait
/// for the very kernel that is waiting for a message.
class Courier {
 public:
  /// Never destroyed, so that static handles can be dropped in any order.
  static Courier& get();

  void adopt(const std::shared_ptr<Carrier>& carrier);
  /// Frees the retired carriers that neither MPI nor a kernel is using. It never waits.
  void sweep() noexcept;
  /// Waits for the kernels and their messages, but gives up on a message after its timeout.
  void shut_down();

 private:
  using Carriers = std::vector<std::shared_ptr<Carrier>>;

  /// The thread spins with the lock, and lets go of it for a caller of this.
  [[nodiscard]] std::unique_lock<std::mutex> interrupt();
  void run();

  std::mutex m_mutex;
  std::atomic<int> m_interruptions{0};
  std::condition_variable m_wake;
  Carriers m_carriers;
  /// Those that need the thread.
  std::vector<Carrier*> m_pumped;
  /// MPI may still use their memory, so these are kept for good.
  Carriers m_abandoned;
  bool m_stopped = false;
  std::thread m_thread;
};

}  // namespace Seira::Impl
