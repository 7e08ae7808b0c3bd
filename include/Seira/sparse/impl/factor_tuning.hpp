// SPDX-License-Identifier: Apache-2.0
#pragma once

// The settings of the ILU(0) factorisation that affect its speed alone.

#include <algorithm>

namespace Seira::Impl {

/// Of a GPU's team. Each thread needs scratch for one partner for each lane of its subgroup.
template <int SubgroupSize>
inline constexpr int factor_threads = 8192 / std::max(32, SubgroupSize);
inline constexpr int factor_teams_per_multiprocessor = 2;
/// Earlier rows that a GPU's thread awaits together.
inline constexpr int factor_batch = 4;

/// A CPU searches for a column that lies more entries ahead than this, and steps to a nearer one.
inline constexpr int factor_search_distance = 32;

}  // namespace Seira::Impl
