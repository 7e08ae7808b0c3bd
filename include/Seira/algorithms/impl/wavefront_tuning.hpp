// SPDX-License-Identifier: Apache-2.0
#pragma once

// The settings of wavefronts that affect their speed alone.

#include <Seira/backend/team.hpp>

#include <cstdint>

namespace Seira::Impl {

template <class Exec, int Rank>
constexpr std::int64_t default_tile_size(int axis) {
  if (is_gpu<Exec>) return Rank == 2 ? 32 : 8;
  return axis == Rank - 1 ? 128 : Rank == 2 ? 64 : 8;
}

/// By default a GPU's team has a thread for each line of a tile, up to this many.
inline constexpr std::int64_t most_wavefront_threads = 256;
/// Teams beyond those of this many diagonals would only poll.
inline constexpr std::int64_t useful_diagonals = 3;

}  // namespace Seira::Impl
