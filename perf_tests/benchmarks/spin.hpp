// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/backend/device.hpp>
#include <cstdint>

namespace Seira::Perf {

/// A kernel that keeps its instance busy.
struct Spin {
  std::uint64_t milliseconds;

  KOKKOS_FUNCTION void operator()(int /*index*/) const {
    const std::uint64_t end = Impl::Device::nanoseconds() + milliseconds * 1'000'000;
    while (Impl::Device::nanoseconds() < end) Impl::Device::back_off(1U << 20);
  }
};

}  // namespace Seira::Perf
