// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/backend/device.hpp>
#include <cstdint>

namespace Seira::Perf {

/// A kernel that keeps its instance busy.
struct Spin {
  std::uint64_t milliseconds;

  KOKKOS_FUNCTION void operator()(int /*index*/) const {
    constexpr unsigned tick_ns = 10;  // on AMD, of a clock of 100 MHz
    const std::uint64_t end = Impl::Device::nanoseconds(tick_ns) + milliseconds * 1'000'000;
    while (Impl::Device::nanoseconds(tick_ns) < end) Impl::Device::back_off(1U << 20);
  }
};

}  // namespace Seira::Perf
