// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira.hpp>

#include "program/support.hpp"

namespace Seira::Test {

using Gpu = GpuModel::Exec;
using Block = OrderedMember<Gpu>;
using Lanes = Subgroup<Gpu>;

/// Runs `test` on a new instance for each of `count` schedules. Any six in a row have both kinds of
/// subgroup with room for 1, 2 and 4 teams. GoogleTest's --gtest_random_seed picks other ones.
inline void on_schedules(unsigned count, const std::function<void(const Instance<Gpu>&)>& test) {
  const auto first = static_cast<unsigned>(GTEST_FLAG_GET(random_seed));
  for (unsigned seed = first; seed < first + count; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    GpuModel::schedule = {seed, 4 >> seed % 3, seed % 2 == 0};
    const auto instance = make_instance<Gpu>("model");
    test(instance);
    instance.fence();
  }
  GpuModel::schedule = {};
}

}  // namespace Seira::Test
