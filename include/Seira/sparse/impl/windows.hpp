// SPDX-License-Identifier: Apache-2.0
#pragma once

// Fewer levels for a deep triangle, by inverting its diagonal blocks.
//
// A window is 32 or 128 consecutive steps of the serial order. A row that needs others of its
// window is solved in two nodes: r, from b and the entries outside the window, and then x = W r,
// where W is the inverse of the window's block with its rows divided by their pivots. A chain
// through a window then takes two levels however long it is. W has an entry only where one row
// depends on the other, so a NaN still reaches no other row.

#include <Seira/instance/impl/buffer.hpp>

#include <Kokkos_Core.hpp>
#include <cstdint>

namespace Seira::Impl {

inline constexpr int small_window = 32;
inline constexpr int large_window = 128;

/// Steps of one large window.
struct alignas(16) StepSet {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  /// The steps below `end`, which is at most 128.
  static KOKKOS_FORCEINLINE_FUNCTION StepSet below(int end) {
    const auto ones = [](int count) {
      return count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << Kokkos::max(count, 0)) - 1;
    };
    return {ones(end), ones(end - 64)};
  }
  static KOKKOS_FORCEINLINE_FUNCTION StepSet only(int step) {
    return below(step + 1) - below(step);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int size() const {
    return Kokkos::Experimental::popcount_builtin(low) +
           Kokkos::Experimental::popcount_builtin(high);
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool empty() const { return (low | high) == 0; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int last() const {
    return high != 0 ? 127 - Kokkos::Experimental::countl_zero_builtin(high)
                     : 63 - Kokkos::Experimental::countl_zero_builtin(low);
  }

  friend KOKKOS_FORCEINLINE_FUNCTION StepSet operator|(const StepSet& a, const StepSet& b) {
    return {a.low | b.low, a.high | b.high};
  }
  friend KOKKOS_FORCEINLINE_FUNCTION StepSet operator&(const StepSet& a, const StepSet& b) {
    return {a.low & b.low, a.high & b.high};
  }
  friend KOKKOS_FORCEINLINE_FUNCTION StepSet operator-(const StepSet& a, const StepSet& b) {
    return {a.low & ~b.low, a.high & ~b.high};
  }
};

struct Windows {
  /// 1 where nothing is inverted.
  int size = 1;
  /// By step: the steps of its large window that it depends on, and itself.
  Buffer<StepSet> reach;
  /// By step, and one more: where its row of W begins. A row that is only a 1 is left out.
  Buffer<std::int64_t> offsets;
  std::int64_t entries = 0;
};

}  // namespace Seira::Impl
