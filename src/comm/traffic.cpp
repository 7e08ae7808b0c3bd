// SPDX-License-Identifier: Apache-2.0
#include "traffic.hpp"

#include <Seira/backend/device_identity.hpp>
#include <algorithm>

#include "mpi_calls.hpp"

namespace Seira::Impl {

void Traffic::admit(std::shared_ptr<Transfer> transfer) {
  Transfer& own = *transfer;
  own.standing.index = m_all.size();
  m_all.push_back(std::move(transfer));
  m_with_gpu += own.needs_gpu() ? 1 : 0;
  if (own.direct_device() >= 0) {
    ++m_direct;
    m_direct_device = own.direct_device();
  }
  if (own.lane) {
    const auto [last, is_first] = m_lanes.try_emplace(*own.lane, &own);
    own.standing.has_turn = is_first;
    if (!is_first) std::exchange(last->second, &own)->standing.next_in_lane = &own;
  }
  if (own.receives()) {
    Connection& connection = own.connection();
    const bool listening = connection.inbox.expects_any();
    if (const auto envelope = connection.inbox.expect(own, own.job().from, own.job().tag)) {
      own.take(*envelope);
    } else if (!listening) {
      m_listening.push_back(&connection);
    }
  }
  const Unchecked unchecked;
  if (own.advance(*this)) wake(own);
}

void Traffic::step(Transfers& done) {
  if (m_all.empty()) return;
  const Unchecked unchecked;
  // Any call of MPI may go on with a message in device memory.
  const DeviceBinding binding(m_direct > 0 && m_gates == 0 ? m_direct_device : -1);
  const auto advance_awake = [&](std::size_t first) {
    std::size_t kept = first;
    // A transfer may wake others, which makes the list longer.
    for (std::size_t i = first; i < m_awake.size(); ++i) {
      Transfer& transfer = *m_awake[i];
      const bool stays = transfer.advance(*this);
      // While a stream is held, a call into the GPU's runtime could wait for that stream.
      if (m_gates == 0) transfer.try_to_deliver();
      if (transfer.done()) {
        done.push_back(remove(transfer));
      } else if (stays) {
        m_awake[kept++] = &transfer;
      } else {
        transfer.standing.awake = false;
      }
    }
    m_awake.resize(kept);
  };
  look_for_messages();
  advance_awake(0);
  const std::size_t advanced = m_awake.size();
  test_requests();
  advance_awake(advanced);
}

void Traffic::look_for_messages() {
  std::erase_if(m_listening, [this](Connection* connection) {
    while (connection->inbox.expects_any()) {
      Envelope envelope;
      int found = 0;
      MPI_Status status;
      const int code = MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, connection->comm, &found,
                                   &envelope.message, &status);
      if (code != MPI_SUCCESS) {
        for (Transfer* const receive : connection->inbox.give_up()) {
          receive->lose_message(code);
          wake(*receive);
        }
        break;
      }
      if (found == 0) return false;
      int few = 0;
      MPI_Get_count(&status, MPI_BYTE, &few);
      MPI_Count bytes = few;
      if (few == MPI_UNDEFINED) MPI_Get_elements_x(&status, MPI_BYTE, &bytes);
      envelope = {envelope.message, status.MPI_SOURCE, status.MPI_TAG, bytes};
      if (Transfer* const receive = connection->inbox.match(envelope)) {
        receive->take(envelope);
        wake(*receive);
      }
    }
    return true;
  });
}

void Traffic::watch(MPI_Request request, Transfer& transfer) {
  m_requests.push_back(request);
  m_watchers.push_back(&transfer);
}

void Traffic::test_requests() {
  if (m_requests.empty()) return;
  m_completed.resize(m_requests.size());
  m_statuses.resize(m_requests.size());
  int count = 0;
  const int code = MPI_Testsome(static_cast<int>(m_requests.size()), m_requests.data(), &count,
                                m_completed.data(), m_statuses.data());
  // MPI lists them in no fixed order, so the gaps are closed afterwards.
  for (int i = 0; i < count; ++i) {
    Transfer& transfer = *std::exchange(m_watchers[m_completed[i]], nullptr);
    transfer.end_request(code == MPI_ERR_IN_STATUS ? m_statuses[i].MPI_ERROR : code);
    wake(transfer);
  }
  if (count <= 0) return;
  std::size_t kept = 0;
  for (std::size_t i = 0; i < m_requests.size(); ++i) {
    if (m_watchers[i] == nullptr) continue;
    m_requests[kept] = m_requests[i];
    m_watchers[kept++] = m_watchers[i];
  }
  m_requests.resize(kept);
  m_watchers.resize(kept);
}

void Traffic::pass_turn(Transfer& transfer) {
  if (!std::exchange(transfer.standing.has_turn, false) || !transfer.lane) return;
  Transfer* next = transfer.standing.next_in_lane;
  // Only one that was abandoned is complete before its turn.
  while (next != nullptr && next->done()) next = next->standing.next_in_lane;
  if (next == nullptr) return (void)m_lanes.erase(*transfer.lane);
  next->standing.has_turn = true;
  wake(*next);
}

void Traffic::abandon(Transfer& transfer) {
  transfer.abandon(*this);
  pass_turn(transfer);
  wake(transfer);
}

void Traffic::free_requests() noexcept {
  const Unchecked unchecked;
  for (MPI_Request& request : m_requests) MPI_Request_free(&request);
  m_requests.clear();
}

// A transfer that has been removed counts as awake for good.
void Traffic::wake(Transfer& transfer) {
  if (!std::exchange(transfer.standing.awake, true)) m_awake.push_back(&transfer);
}

std::shared_ptr<Transfer> Traffic::remove(Transfer& transfer) {
  m_with_gpu -= transfer.needs_gpu() ? 1 : 0;
  m_direct -= transfer.direct_device() >= 0 ? 1 : 0;
  m_all.back()->standing.index = transfer.standing.index;
  std::swap(m_all[transfer.standing.index], m_all.back());
  std::shared_ptr<Transfer> removed = std::move(m_all.back());
  m_all.pop_back();
  return removed;
}

}  // namespace Seira::Impl
