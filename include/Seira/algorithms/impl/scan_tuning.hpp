// SPDX-License-Identifier: Apache-2.0
#pragma once

// The settings of scans. They affect speed, and the order in which rounding errors add up.
//
// A GPU's tile is `threads` x `rows` x `strip` elements: a thread holds `rows` strips of
// neighbours. With `short_of_registers`, what precedes each strip waits in scratch.

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace Seira::Impl {

/// A GPU's bandwidth follows the bytes that its tiles hold, so `Large` ones fill the registers.
template <class T, bool Large>
struct ViewScanTuning {
  static constexpr bool small = sizeof(T) <= 8;
  static constexpr int threads = 256;
  static constexpr int strip = std::clamp<int>(16 / sizeof(T), 1, 4);
  static constexpr int rows = small ? (Large ? 16 : 4) : std::max<int>(1, 96 / sizeof(T));
  static constexpr int teams_per_multiprocessor = small ? 2 : 1;
  static constexpr bool short_of_registers = Large && sizeof(T) == 8;
};

template <class T>
struct FunctorScanTuning {
  static constexpr int threads = 256;
  static constexpr bool short_of_registers = sizeof(T) == 8;
  static constexpr int strip = sizeof(T) < 8 ? 2 : 1;
  static constexpr int rows = short_of_registers ? 15 : std::clamp<int>(64 / sizeof(T), 1, 16);
  static constexpr int teams_per_multiprocessor = short_of_registers ? 4 : sizeof(T) < 8 ? 3 : 1;
};

/// Up to this many bytes a View scan has small tiles, which spread it over more multiprocessors.
inline constexpr std::size_t short_scan_bytes = std::size_t{2} << 20;
/// Memory streams into a GPU's cache this far ahead of the tiles, whatever they wait for.
inline constexpr int scan_prefetch_bytes = 6 << 20;
/// The latest groups that a GPU's tile totals from their tiles, which saves a hop.
inline constexpr int scan_recent_groups = 2;

/// A CPU's tile stays in its core's cache.
inline constexpr std::int64_t host_scan_tile_bytes = std::int64_t{128} << 10;
/// A CPU writes a longer output without reading it into its caches first.
inline constexpr std::int64_t host_scan_cached_bytes = std::int64_t{64} << 20;

}  // namespace Seira::Impl
