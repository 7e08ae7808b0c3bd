// SPDX-License-Identifier: Apache-2.0
// The GPU's recurrence kernel, at both widths and with as few as one resident team.

#include "algorithms/recurrences.hpp"
#include "gpu_model/support.hpp"

namespace Seira::Test {

TEST(Recurrences, RaggedBoxesByLaunchAndAsAStage) {
  const DigestedBoxes<2, Digest<unsigned, 3>> plane(
      from_corners<2>({{1303, 90}, {2, 30}, {0, 4}, {256, 1}}, 1));
  const DigestedBoxes<3, Digest<std::uint64_t, 1>> solid(
      from_corners<3>({{35, 19, 9}, {1, 33, 2}, {3, 3, 0}}, 2));
  const DigestedBoxes<3, Digest<unsigned, 3>, true> bundled(from_corners<3>({{5, 9, 17}}, 65));
  on_schedules(6, [&](const Instance<Gpu>& a) {
    bundled.expect_by_launch(a);
    plane.expect_by_launch(a);
    solid.expect_by_launch(a);
  });
  on_schedules(2, [&](const Instance<Gpu>& a) { solid.expect_as_stage(a, fused); });
}

}  // namespace Seira::Test
