// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <shared_mutex>

namespace Seira::Impl {

/// At a kernel's first launch on a GPU, Kokkos adds to a table that it does not guard and that
/// every launch of that kernel reads. Several `Launch` types may start one kernel, but they share
/// its `Functor`, and so this lock.
template <class Functor>
struct LaunchGuard {
  static inline std::shared_mutex table;

  /// With `one_device` in the process, a table is complete after its first launch.
  template <class Launch>
  static void run(int device, const Launch& launch, bool one_device = false) {
    static std::atomic<std::uint64_t> devices_seen{0};
    const std::uint64_t bit = std::uint64_t{1} << device;
    if ((devices_seen.load(std::memory_order_acquire) & bit) != 0) {
      const auto lock =
          one_device ? std::shared_lock<std::shared_mutex>() : std::shared_lock(table);
      launch();
      return;
    }
    const std::unique_lock lock(table);
    launch();
    devices_seen.fetch_or(bit, std::memory_order_release);
  }
};

}  // namespace Seira::Impl
