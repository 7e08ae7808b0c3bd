// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/comm/impl/handshake.hpp>
#include <Seira/instance/impl/use_order.hpp>
#include <atomic>
#include <memory>
#include <mutex>

#include "connection.hpp"
#include "route.hpp"

namespace Seira::Impl {

/// The host's side of a planned transfer's handshake, with all that MPI or a running kernel may
/// still need once the application has dropped the transfer. Any thread may call its members.
class Carrier {
 public:
  /// It owns the tag. Its kernels run on a GPU if `shared` is pinned memory.
  Carrier(const std::shared_ptr<Connection>& connection, Place shared, int its_tag,
          const Call& call);
  Carrier(const Carrier&) = delete;
  Carrier& operator=(const Carrier&) = delete;
  ~Carrier();

  /// Starts the route if there is a new token, and takes it as far as it goes. True if either began
  /// or ended. It never waits, and makes no call into the GPU's runtime.
  bool pump() noexcept;
  /// Every later wait fails with this fault, unless there is one already.
  void stop(Word fault) noexcept;
  /// At a finalize. False if MPI may still use its memory.
  bool close() noexcept;

  [[nodiscard]] Signals& signals() const { return *static_cast<Signals*>(m_signals.data()); }
  /// The first fault that a kernel, MPI or NCCL has had, or 0.
  [[nodiscard]] Word fault() const;
  /// Whether a kernel has started a round whose messages are not all complete.
  [[nodiscard]] bool in_flight() const;
  /// Whether all kernels that have been submitted with it are complete.
  [[nodiscard]] bool kernels_done() noexcept;
  /// How many of the host's starts have been seen, and how many have arrived.
  [[nodiscard]] std::uint64_t host_starts() const { return m_host_starts; }
  [[nodiscard]] std::uint64_t host_arrivals() const { return m_host_arrivals; }
  [[nodiscard]] std::string describe(std::string_view cause) const {
    return Call{m_name, m_label}.describe(cause);
  }

  const std::shared_ptr<Connection> connection;
  const int tag;
  /// Null if MPI carries the messages.
  std::shared_ptr<StreamTransport> nccl;
  /// The dense messages.
  PooledMemory wire;
  Route route;
  UseOrder order;
  /// Has the fault that a kernel has met.
  std::shared_ptr<FailureLog> failures;
  /// Kernels on a GPU rely on the courier's thread to pump.
  bool needs_thread = false;
  /// The application has dropped the transfer.
  std::atomic<bool> retired{false};

 private:
  const char* m_name;
  Label m_label;
  PooledMemory m_signals;
  std::mutex m_mutex;
  bool m_stopped = false;
  /// The latest token whose route has started, and the latest whose route has ended.
  Word m_begun = 0;
  std::atomic<Word> m_ended{0};
  std::atomic<std::uint64_t> m_host_starts{0};
  std::atomic<std::uint64_t> m_host_arrivals{0};
};

}  // namespace Seira::Impl
