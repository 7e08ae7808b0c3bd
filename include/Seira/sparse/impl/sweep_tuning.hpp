// SPDX-License-Identifier: Apache-2.0
#pragma once

// The settings of Gauss-Seidel sweeps, apart from those of their solves.

#include <cstdint>

namespace Seira::Impl {

/// In the product with the old x, a row gets a lane for about this many of its entries.
inline constexpr std::uint64_t sweep_entries_a_lane = 4;
/// A block of that product has this many lanes' worth of rows.
inline constexpr int sweep_lanes_a_block = 2048;

}  // namespace Seira::Impl
