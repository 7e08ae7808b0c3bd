// SPDX-License-Identifier: Apache-2.0
#include "courier.hpp"

#include <Seira/backend/device_identity.hpp>
#include <algorithm>
#include <chrono>
#include <iostream>
#include <latch>

namespace Seira::Impl {

Courier& Courier::get() {
  static auto* const courier = new Courier;
  return *courier;
}

std::unique_lock<std::mutex> Courier::interrupt() {
  ++m_interruptions;
  std::unique_lock lock(m_mutex);
  --m_interruptions;
  return lock;
}

void Courier::adopt(const std::shared_ptr<Carrier>& carrier) {
  sweep();
  const auto lock = interrupt();
  m_carriers.push_back(carrier);
  if (!carrier->needs_thread) return;
  m_pumped.push_back(carrier.get());
  m_wake.notify_one();
  if (m_thread.joinable()) return;
  // Its calls of MPI may go on with another transfer's message in device memory. It selects the
  // device before any kernel can depend on it.
  const auto bound = std::make_shared<std::latch>(1);
  m_thread = std::thread([this, bound, device = carrier->connection->device] {
    const DeviceBinding binding(device);
    bound->count_down();
    run();
  });
  bound->wait();
}

void Courier::sweep() noexcept {
  if (finalized() || inside_kernel()) return;
  Carriers retired;
  {
    const auto lock = interrupt();
    std::ranges::copy_if(m_carriers, std::back_inserter(retired),
                         [](const auto& each) { return each->retired.load(); });
  }
  // This asks the GPU's runtime, so it is done without the lock.
  std::erase_if(retired, [](const std::shared_ptr<Carrier>& each) {
    if (!each->kernels_done()) return true;
    if (each->fault() == 0) each->pump();
    return each->in_flight();
  });
  if (retired.empty()) return;
  const auto lock = interrupt();
  for (const auto& each : retired) {
    std::erase(m_carriers, each);
    std::erase(m_pumped, each.get());
  }
}

// No call tells it that a program is running, since a graph may replay one. So it spins while
// messages come and go, and then sleeps for a thousandth of the time that it has been idle.
void Courier::run() {
  using namespace std::chrono_literals;
  using Clock = std::chrono::steady_clock;
  constexpr int passes_per_look = 64;
  auto last_change = Clock::now();
  std::unique_lock lock(m_mutex);
  while (!m_stopped) {
    bool changed = false;
    for (int pass = 0; pass < passes_per_look; ++pass) {
      for (Carrier* const carrier : m_pumped) changed = carrier->pump() || changed;
    }
    const auto now = Clock::now();
    if (changed) last_change = now;
    const auto idle = now - last_change;
    if (m_pumped.empty()) {
      m_wake.wait(lock);
    } else if (idle > 100ms) {
      m_wake.wait_for(lock, std::min<Clock::duration>(idle / 1000, 1ms));
    } else if (idle > 1ms || m_interruptions > 0) {
      lock.unlock();
      std::this_thread::yield();
      while (m_interruptions > 0) std::this_thread::yield();
      lock.lock();
    }
  }
}

void Courier::shut_down() {
  using Clock = std::chrono::steady_clock;
  const Carriers all = [this] {
    const auto lock = interrupt();
    return m_carriers;
  }();
  for (auto last_change = Clock::now();; std::this_thread::yield()) {
    bool waits = false;
    for (const auto& each : all) {
      // A kernel's own wait ends after the timeout.
      const bool running = !each->kernels_done();
      if (each->pump() || running) last_change = Clock::now();
      const bool patient =
          Clock::now() - last_change < std::chrono::nanoseconds(each->connection->timeout_ns);
      waits = waits || running || (each->in_flight() && each->fault() == 0 && patient);
    }
    if (!waits) break;
  }
  {
    const auto lock = interrupt();
    m_stopped = true;
    m_carriers.clear();
    m_pumped.clear();
  }
  m_wake.notify_one();
  if (m_thread.joinable()) m_thread.join();
  for (const auto& each : all) {
    if (each->in_flight() && each->fault() == 0)
      std::cerr << each->describe("it was still pending when MPI or Kokkos was finalized") << '\n';
    if (each->close()) continue;
    each->connection->keep_for_good();
    m_abandoned.push_back(each);
  }
}

}  // namespace Seira::Impl
