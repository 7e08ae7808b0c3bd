// SPDX-License-Identifier: Apache-2.0
#pragma once

// Drives all transfers of the process: on whichever thread waits for one, and on a thread of its
// own.

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "stream_failure.hpp"
#include "traffic.hpp"

namespace Seira::Impl {

class Engine {
 public:
  /// Never destroyed, so that static handles can be dropped in any order.
  static Engine& get();

  /// Throws unless MPI is running and the calling thread may use it.
  void start(const Call& call);
  void require_running(const Call& call) const;
  void require_thread(const Call& call) const;
  [[nodiscard]] bool may_call_mpi() const noexcept;
  [[nodiscard]] int thread_level() const noexcept { return m_thread_level; }
  [[nodiscard]] bool threaded() const noexcept { return m_thread_level == MPI_THREAD_MULTIPLE; }

  /// Has a connection closed at shutdown.
  void adopt(const std::shared_ptr<Connection>& connection);

  /// Transfers start in the order of these calls. It does not wait for a thread that is driving.
  void add(const std::shared_ptr<Transfer>& transfer);

  /// Drives all transfers one step, unless another thread is doing so.
  void poll();

  /// Holds a GPU queue, within an `Operation` on it; false if the transfer is complete already.
  bool gate(const std::shared_ptr<Transfer>& transfer, Queue& queue, const Call& call);

  /// Drops what complete transfers held. Only the application's threads call it, since dropping a
  /// plain View waits for the GPU.
  void release_cargo() noexcept;

  /// Completes what is pending, stops Seira's threads, and frees all that needs MPI.
  void shut_down(const char* cause);

 private:
  struct Gate {
    std::shared_ptr<FailureLog> log;
    const StreamFailure* source;
  };

  /// These need `m_drive`. `drive` tells whether a transfer completed.
  bool drive();
  void finish_or_abandon();
  void take_posted();
  void run();

  std::once_flag m_started;
  int m_thread_level = MPI_THREAD_SINGLE;
  std::atomic<const char*> m_stopped{nullptr};
  std::thread m_thread;

  /// Guards what the threads pass each other, and is never held during a call into MPI or a GPU.
  std::mutex m_exchange;
  std::condition_variable m_wake;
  std::vector<std::shared_ptr<Transfer>> m_posted;
  std::vector<std::shared_ptr<Cargo>> m_unloaded;
  std::vector<std::shared_ptr<Transfer>> m_failed;
  std::vector<std::weak_ptr<Connection>> m_connections;
  std::vector<Gate> m_gates;
  bool m_urgent = false;
  /// Set under both locks, so whoever adds a transfer under either sees it.
  std::atomic<bool> m_asleep{false};
  std::atomic<bool> m_any_posted{false};
  std::atomic<bool> m_any_unloaded{false};
  /// An application's thread has driven since the engine's own last looked.
  std::atomic<bool> m_driven{false};

  std::mutex m_drive;
  Traffic m_traffic;
  Traffic::Transfers m_done;
  /// MPI or the GPU may still touch their memory, so these are kept for good.
  Traffic::Transfers m_abandoned;
  std::vector<std::shared_ptr<Cargo>> m_abandoned_cargo;
};

}  // namespace Seira::Impl
