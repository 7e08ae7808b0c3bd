// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>

namespace Seira {

/// Two or three sizes, from a braced list or an array. As a tile size, `Kokkos::AUTO` too.
template <int Rank>
struct Extents {
  template <std::integral... Sizes>
    requires(sizeof...(Sizes) == Rank)
  Extents(Sizes... sizes) : of{static_cast<std::int64_t>(sizes)...} {}
  template <std::integral Size>
  Extents(const Kokkos::Array<Size, Rank>& sizes) {
    std::copy_n(sizes.data(), Rank, of);
  }
  template <std::integral Size>
  Extents(const std::array<Size, Rank>& sizes) {
    std::copy_n(sizes.data(), Rank, of);
  }
  Extents(Kokkos::AUTO_t /*tag*/) : automatic(true) {}

  std::int64_t of[Rank] = {};
  bool automatic = false;
};

struct WavefrontOptions {
  /// The corner: along a reversed axis the sweep starts at the last cell.
  std::array<bool, 3> reversed = {};
  /// Threads of a GPU team; 0 is one for each line of a tile, up to 256. A CPU team has one.
  int team_size = 0;
  std::size_t scratch_bytes = 0;  ///< of level 0, for each team
  int max_teams = std::numeric_limits<int>::max();
  /// For a stage whose body takes tiles: the promise of `OrderedPolicy::set_subteams_allowed`.
  bool subteams_allowed = false;
};

}  // namespace Seira
