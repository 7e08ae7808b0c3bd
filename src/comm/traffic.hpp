// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "transfer.hpp"

namespace Seira::Impl {

/// All transfers that are not complete. One that waits for a message, for MPI or for its turn
/// sleeps, and costs a step nothing until what it waits for wakes it. Members need the engine's
/// lock.
class Traffic {
 public:
  using Transfers = std::vector<std::shared_ptr<Transfer>>;

  /// In posting order. The transfer goes as far as it can at once.
  void admit(std::shared_ptr<Transfer> transfer);
  /// Takes all transfers as far as they go without waiting, and moves the complete ones to `done`.
  void step(Transfers& done);
  /// Gives up on a transfer, which the next step finds complete. It must then be kept for good.
  void abandon(Transfer& transfer);
  /// Once all transfers are complete or abandoned.
  void free_requests() noexcept;

  [[nodiscard]] const Transfers& transfers() const { return m_all; }
  [[nodiscard]] bool needs_gpu() const { return m_with_gpu > 0; }

  // For the transfers.
  /// Tells the transfer when the request is complete.
  void watch(MPI_Request request, Transfer& transfer);
  /// Lets the next transfer of its lane start.
  void pass_turn(Transfer& transfer);
  /// A stream is held until the transfer has arrived.
  void add_gate() { ++m_gates; }
  void remove_gate() { --m_gates; }

 private:
  void wake(Transfer& transfer);
  void look_for_messages();
  void test_requests();
  std::shared_ptr<Transfer> remove(Transfer& transfer);

  Transfers m_all;
  std::vector<Transfer*> m_awake;
  /// The last transfer of each lane that has any.
  std::map<Lane, Transfer*> m_lanes;
  /// Those with pending receives.
  std::vector<Connection*> m_listening;

  std::vector<MPI_Request> m_requests;
  std::vector<Transfer*> m_watchers;
  std::vector<int> m_completed;
  std::vector<MPI_Status> m_statuses;

  int m_with_gpu = 0;
  int m_gates = 0;
  /// How many transfers give device memory to MPI, and the device of the latest.
  int m_direct = 0;
  int m_direct_device = -1;
};

}  // namespace Seira::Impl
