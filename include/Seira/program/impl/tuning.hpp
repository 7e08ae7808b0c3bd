// SPDX-License-Identifier: Apache-2.0
#pragma once

// The settings of programs that affect their speed alone.

#include <cstdint>

namespace Seira::Impl {

/// Of a GPU team, where no stage asks for a size.
inline constexpr int usual_team_size = 256;
/// Up to this width a block loops within one subgroup, where barriers are nearly free.
inline constexpr int widest_packed_block = 128;
/// More teams make every wait longer, so a count that is not known gets a moderate number.
inline constexpr int teams_for_unknown_count = 128;

/// The crew is complete once no team has started for this long.
inline constexpr std::uint64_t gpu_patience_ns = 100'000;
inline constexpr std::uint64_t host_patience_ns = 2'000'000;

}  // namespace Seira::Impl
