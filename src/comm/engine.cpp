// SPDX-License-Identifier: Apache-2.0
#include "engine.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <chrono>
#include <iostream>

#include "courier.hpp"

namespace Seira::Impl {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

}  // namespace

Engine& Engine::get() {
  static auto* const engine = new Engine;
  return *engine;
}

void Engine::start(const Call& call) {
  int flag = 0;
  MPI_Finalized(&flag);
  if (flag != 0) call.fail("MPI has been finalized");
  MPI_Initialized(&flag);
  if (flag == 0) call.fail("MPI is not initialized; call MPI_Init_thread with MPI_THREAD_MULTIPLE");
  std::call_once(m_started, [this] {
    MPI_Query_thread(&m_thread_level);
    // MPI deletes the attributes of MPI_COMM_SELF first of all when it is finalized.
    int key = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(
        MPI_COMM_NULL_COPY_FN,
        [](MPI_Comm, int, void*, void*) -> int {
          get().shut_down("MPI has been finalized");
          return MPI_SUCCESS;
        },
        &key, nullptr);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
    MPI_Comm_free_keyval(&key);
    before_finalize([this] { shut_down("Kokkos has been finalized"); });
    if (threaded()) m_thread = std::thread([this] { run(); });
  });
  require_running(call);
}

void Engine::require_running(const Call& call) const {
  if (const char* const cause = m_stopped.load()) call.fail(cause);
  require_thread(call);
}

void Engine::require_thread(const Call& call) const {
  if (!may_call_mpi())
    call.fail("MPI was initialized for its main thread alone; ask for MPI_THREAD_MULTIPLE");
}

bool Engine::may_call_mpi() const noexcept {
  if (m_thread_level >= MPI_THREAD_SERIALIZED || m_stopped != nullptr) return true;
  int main_thread = 0;
  MPI_Is_thread_main(&main_thread);
  return main_thread != 0;
}

void Engine::adopt(const std::shared_ptr<Connection>& connection) {
  const std::lock_guard lock(m_exchange);
  std::erase_if(m_connections,
                [](const std::weak_ptr<Connection>& each) { return each.expired(); });
  m_connections.push_back(connection);
}

void Engine::add(const std::shared_ptr<Transfer>& transfer) {
  const bool needs_gpu = transfer->needs_gpu();
  // A host's send can leave at once.
  if (const std::unique_lock lock(m_drive, std::try_to_lock); lock && !needs_gpu && !m_asleep) {
    take_posted();
    m_traffic.admit(transfer);
    return;
  }
  const std::lock_guard lock(m_exchange);
  m_posted.push_back(transfer);
  m_any_posted = true;
  if (m_asleep.exchange(false) || (needs_gpu && !m_urgent)) m_wake.notify_one();
  m_urgent = m_urgent || needs_gpu;
}

void Engine::take_posted() {
  if (!m_any_posted) return;
  Traffic::Transfers posted;
  {
    const std::lock_guard lock(m_exchange);
    posted.swap(m_posted);
    m_any_posted = false;
  }
  for (auto& transfer : posted) m_traffic.admit(std::move(transfer));
}

bool Engine::drive() {
  take_posted();
  m_traffic.step(m_done);
  if (m_done.empty()) return false;
  const std::lock_guard lock(m_exchange);
  for (const auto& transfer : m_done) {
    std::shared_ptr<Cargo> cargo = transfer->unload();
    (cargo->spent ? m_unloaded : m_abandoned_cargo).push_back(std::move(cargo));
    m_any_unloaded.store(!m_unloaded.empty(), std::memory_order_release);
    if (transfer->failed()) {
      std::erase_if(m_failed, [](const auto& each) { return each->error_seen.load(); });
      m_failed.push_back(transfer);
    }
    transfer->settle();
  }
  m_done.clear();
  return true;
}

void Engine::poll() {
  m_driven.store(true, std::memory_order_relaxed);
  if (const std::unique_lock lock(m_drive, std::try_to_lock); lock && m_stopped == nullptr) drive();
}

bool Engine::gate(const std::shared_ptr<Transfer>& transfer, Queue& queue, const Call& call) {
  auto source = std::make_unique<StreamFailure>(transfer, call);
  const StreamFailure* const seen = source.get();
  if (!transfer->on_stream) {
    // The lock keeps the engine's thread from being inside a GPU call when the stream stops.
    std::unique_lock drive_lock(m_drive);
    if (!transfer->gate(m_traffic, queue, source->outcome(), call, drive_lock)) return false;
  }
  const auto log = std::make_shared<FailureLog>();
  log->set_source(std::move(source));
  queue.coverage().add(log, 1);

  std::vector<Gate> ended;
  {
    const std::lock_guard lock(m_exchange);
    const auto rest =
        std::ranges::partition(m_gates, [](const Gate& each) { return !each.source->ended(); });
    ended.assign(rest.begin(), rest.end());
    m_gates.erase(rest.begin(), rest.end());
    m_gates.push_back({log, seen});
  }
  for (const Gate& each : ended) each.log->close();
  return true;
}

void Engine::release_cargo() noexcept {
  if (!m_any_unloaded || inside_kernel()) return;
  for (bool more = true; more;) {
    std::shared_ptr<Cargo> cargo;  // dropped after the lock
    const std::lock_guard lock(m_exchange);
    if (m_unloaded.empty()) return;
    cargo = std::move(m_unloaded.back());
    m_unloaded.pop_back();
    more = !m_unloaded.empty();
    m_any_unloaded.store(more, std::memory_order_release);
  }
}

// It spins while a GPU is involved and no wait is driving. Transfers between hosts are left to
// their waits, so for them it only looks in now and then, and it sleeps once there have been none
// for a while.
void Engine::run() {
  auto last_change = Clock::now();
  while (m_stopped == nullptr) {
    std::unique_lock drive_lock(m_drive, std::try_to_lock);
    const bool driven = m_driven.exchange(false) || !drive_lock;
    if (driven || m_any_posted) last_change = Clock::now();
    if (!driven && drive()) last_change = Clock::now();
    const bool quiet = Clock::now() - last_change > 100ms;

    std::unique_lock lock(m_exchange);
    if (m_stopped != nullptr) return;
    if (drive_lock && m_posted.empty()) {
      m_urgent = m_traffic.needs_gpu();
      m_asleep = quiet && m_traffic.transfers().empty();
    }
    if (drive_lock) drive_lock.unlock();
    if (m_asleep) {
      m_wake.wait(lock);
    } else if (m_urgent && !driven && !quiet) {
      lock.unlock();
      std::this_thread::yield();
    } else {
      m_wake.wait_for(lock, m_urgent ? 50us : 1000us);
    }
  }
}

// Giving up on one transfer may release a stream, behind which others wait for their data.
void Engine::finish_or_abandon() {
  take_posted();
  for (auto last_change = Clock::now(); !m_traffic.transfers().empty(); std::this_thread::yield()) {
    if (drive()) last_change = Clock::now();
    const auto waited = Clock::now() - last_change;
    for (const auto& transfer : m_traffic.transfers()) {
      if (waited < std::chrono::nanoseconds(transfer->connection().timeout_ns) ||
          transfer->waits_for_data(0))
        continue;
      m_traffic.abandon(*transfer);
      m_abandoned.push_back(transfer);
    }
  }
  m_traffic.free_requests();
  for (const auto& cargo : m_abandoned_cargo) cargo->connection->keep_for_good();
}

void Engine::shut_down(const char* cause) {
  {
    const std::lock_guard lock(m_exchange);
    if (m_stopped != nullptr) return;
    m_stopped = cause;
  }
  m_wake.notify_one();
  if (m_thread.joinable()) m_thread.join();
  {
    const std::lock_guard lock(m_drive);
    finish_or_abandon();
  }
  Courier::get().shut_down();
  for (const auto& transfer : m_failed) {
    if (!transfer->error_seen)
      std::cerr << "Seira: no wait saw this failure before finalize:\n"
                << transfer->error() << '\n';
  }
  release_cargo();
  for (const std::weak_ptr<Connection>& each : m_connections) {
    if (const auto connection = each.lock()) connection->close();
  }
  close_nccl();
}

}  // namespace Seira::Impl

#ifdef MPICH
// MPICH turns its locks off before it deletes the attributes of MPI_COMM_SELF, so Seira's threads
// must have left MPI by then. A tool that defines this function too is called next.
extern "C" [[gnu::weak]] int MPI_Finalize() {  // NOLINT(readability-identifier-naming)
  Seira::Impl::Engine::get().shut_down("MPI has been finalized");
  const auto next = reinterpret_cast<int (*)()>(dlsym(RTLD_NEXT, "MPI_Finalize"));
  return next != nullptr ? next() : PMPI_Finalize();
}
#endif
