// SPDX-License-Identifier: Apache-2.0
#include "carrier.hpp"

#include "engine.hpp"
#include "fault_log.hpp"
#include "mpi_calls.hpp"

namespace Seira::Impl {

Carrier::Carrier(const std::shared_ptr<Connection>& its_connection, Place shared, int its_tag,
                 const Call& call)
    : connection(its_connection),
      tag(its_tag),
      route(connection->sized_comm, tag, true),
      m_name(call.name),
      m_label(call.label),
      m_signals(allocate_pooled(shared, sizeof(Signals), nullptr, call)) {
  new (m_signals.data()) Signals;
  failures = log_of_fault(&signals().fault, call);
}

Carrier::~Carrier() {
  // After a fault, the other ranks may still send messages with this tag.
  if (!finalized() && fault() == 0) connection->give_back_tag(tag);
  failures->close();
  const Unchecked unchecked;
  route.free_requests();
}

bool Carrier::pump() noexcept {
  const std::unique_lock lock(m_mutex, std::try_to_lock);
  if (!lock || m_stopped) return false;
  Signals& shared = signals();
  const Word token = Device::load_acquire_system(&shared.started);
  if (token == m_ended) return false;
  const auto fail = [&](Word fault) {
    m_stopped = true;
    Device::store_release_system(&shared.arrived, fault);
    return true;
  };
  if (!Engine::get().may_call_mpi()) return fail(word_of(TransferFault::WrongThread));

  const Unchecked unchecked;
  const bool by_host = token % Handshake::phases == Handshake::OpenByHost;
  const bool begins = std::exchange(m_begun, token) != token;
  if (begins) {
    route.start();
    if (by_host) ++m_host_starts;
  }
  if (!route.advance()) {
    const Word awaited = route.awaited() + 1;
    if (Device::load_relaxed(&shared.awaited) != awaited)
      Device::store_relaxed(&shared.awaited, awaited);
    return begins;
  }
  if (route.error() != MPI_SUCCESS) {
    int kind = 0;
    MPI_Error_class(route.error(), &kind);
    return fail(word_of(TransferFault::MpiFailed, kind));
  }
  Device::store_release_system(&shared.arrived, token);
  m_ended.store(token, std::memory_order_release);
  if (by_host) ++m_host_arrivals;
  return true;
}

void pump(Carrier& carrier) noexcept {
  // Without a thread of Seira's, the awaited rank may itself be waiting for one of our transfers.
  if (!carrier.pump() && !Engine::get().threaded() && Engine::get().may_call_mpi())
    Engine::get().poll();
}

void Carrier::stop(Word fault) noexcept {
  const std::lock_guard lock(m_mutex);
  if (!std::exchange(m_stopped, true)) Device::store_release_system(&signals().arrived, fault);
}

bool Carrier::close() noexcept {
  stop(word_of(TransferFault::Finalized));
  const Unchecked unchecked;
  route.free_requests();
  return !in_flight();
}

Word Carrier::fault() const {
  if (const Word met = Device::load_acquire_system(&signals().fault); met != 0) return met;
  const Word arrived = Device::load_acquire_system(&signals().arrived);
  return arrived >= fault_bit ? arrived : nccl ? nccl->fault() : 0;
}

bool Carrier::in_flight() const {
  return Device::load_acquire_system(&signals().started) != m_ended;
}

bool Carrier::kernels_done() noexcept try { return order.is_idle(); } catch (const Error&) {
  return true;  // the GPU has faulted
}

}  // namespace Seira::Impl
