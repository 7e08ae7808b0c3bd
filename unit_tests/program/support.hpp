// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/make_view.hpp>
#include <Seira/program/run.hpp>

#include "ordered/support.hpp"

namespace Seira::Test {

inline constexpr int no_limit = 1 << 30;
inline constexpr RunOptions fused{no_limit, RunMode::Fused};
inline constexpr RunOptions separate{no_limit, RunMode::Separate};
inline constexpr RunOptions by_host{2, RunMode::HostDriven};

inline constexpr RunOptions fused_ways[] = {
    {1, RunMode::Fused}, {2, RunMode::Fused}, {3, RunMode::Fused}, fused};
inline constexpr RunOptions all_ways[] = {fused_ways[0], fused_ways[1], fused_ways[2],
                                          fused,         separate,      by_host};
/// For programs that cannot always be one kernel.
inline constexpr RunOptions free_ways[] = {{1}, {3}, {}, separate, by_host};

inline std::string name_of(const RunOptions& way) {
  return "mode " + std::to_string(static_cast<int>(way.mode)) + " on " +
         std::to_string(way.max_teams) + " teams";
}

template <class View>
auto value_of(const View& view) {
  return to_vector(view).front();
}

}  // namespace Seira::Test
