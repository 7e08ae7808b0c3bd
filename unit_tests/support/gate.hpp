// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/backend/device.hpp>
#include <Seira/instance/parallel_for.hpp>
#include <atomic>
#include <chrono>
#include <functional>
#include <thread>

#include "support/test.hpp"

namespace Seira::Test {

/// Holds an instance with a kernel that spins until the gate opens or its time is up. On a host
/// instance a thread of the gate's own runs that kernel.
template <class Exec>
class Gate {
 public:
  enum Word : std::uint8_t { Entered, Open, TimedOut, Count };

  struct Spin {
    std::uint64_t* words;
    std::uint64_t limit_ns;

    KOKKOS_FUNCTION void operator()(int /*index*/) const {
      namespace Device = Impl::Device;
      const std::uint64_t start = Device::nanoseconds();
      Device::store_release_system(words + Entered, 1);
      while (Device::load_acquire_system(words + Open) == 0) {
        if (Device::nanoseconds() > start + limit_ns) {
          Device::store_release_system(words + TimedOut, 1);
          return;
        }
        Device::back_off(1U << 20);
      }
    }
  };

  Gate() { std::fill_n(m_words, Count, 0); }
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate() {
    open();
    Impl::raw_free(place, m_words);
  }

  void hold(const Instance<Exec>& instance) {
    hold_by([instance](const Spin& spin) { parallel_for(instance, "gate", 1, spin); });
  }

  /// Returns once the kernel that `launch` starts is spinning.
  void hold_by(const std::function<void(const Spin&)>& launch) {
    constexpr std::uint64_t ten_seconds = 10'000'000'000;
    for (const Word each : {Entered, Open, TimedOut}) word(each) = 0;
    m_thread = std::jthread([this, launch] { launch({m_words, ten_seconds}); });
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
    while (word(Entered) == 0 && std::chrono::steady_clock::now() < deadline) {
      std::this_thread::yield();
    }
    if (on_gpu<Exec>) m_thread.join();
    ASSERT_EQ(word(Entered), 1U) << "the gate's kernel never started";
  }

  /// False once something has waited out the gate.
  [[nodiscard]] bool holding() const { return word(TimedOut) == 0; }

  void open() {
    word(Open) = 1;
    if (m_thread.joinable()) m_thread.join();
  }

 private:
  [[nodiscard]] std::atomic_ref<std::uint64_t> word(Word which) const {
    return std::atomic_ref(m_words[which]);
  }

  /// Kokkos's pinned memory is not coherent on HIP, so a running kernel might never see a change.
  static constexpr Impl::Place place{on_gpu<Exec> ? Impl::MemoryKind::Pinned
                                                  : Impl::MemoryKind::Host};
  std::uint64_t* m_words =
      static_cast<std::uint64_t*>(Impl::raw_allocate(place, Count * sizeof(std::uint64_t)));
  std::jthread m_thread;
};

/// Checks that `work` never waits for `held`. A first run, with nothing held, loads its kernels
/// and grows the pools, either of which may wait for a whole GPU.
template <class Exec>
void expect_independent_of(const Instance<Exec>& held, const std::function<void()>& work) {
  Gate<Exec> gate;
  work();
  gate.hold(held);
  work();
  EXPECT_TRUE(gate.holding()) << "the work waited for the held instance";
  gate.open();
  held.fence();
}

}  // namespace Seira::Test
