// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/make_view.hpp>
#include <Seira/program/run.hpp>

#include "ordered/support.hpp"

namespace Seira::Test {

inline constexpr int team_limits[] = {1, 2, 3, 1 << 30};

template <class View>
auto value_of(const View& view) {
  return to_vector(view).front();
}

}  // namespace Seira::Test
