// SPDX-License-Identifier: Apache-2.0
// The model notices the mistakes that it is there for.

#include "gpu_model/support.hpp"

namespace Seira::Test {

/// What the model finds wrong with one team.
inline std::string verdict_on(bool lock_step, const std::function<void()>& thread) {
  return GpuModel::run_teams({1, 1, lock_step}, 1, {1, 2 * GpuModel::width}, 0,
                             [&](int /*team*/) { thread(); });
}

TEST(Machine, AMaskOf32BitsFitsOnly32Lanes) {
  const std::string verdict = verdict_on(false, [] { Impl::Device::lanes_barrier(0xFFFFFFFF); });
  EXPECT_EQ(verdict.starts_with("a lane is not in its collective's mask"), GpuModel::width > 32);
}

TEST(Machine, ALaneThatMissesACollectiveIsReported) {
  const auto all_but_one = [] {
    if (Lanes::lane() != 5) (void)Lanes::ballot(true);
  };
  EXPECT_THAT(verdict_on(false, all_but_one), HasSubstr("a lane has missed a collective"));
  const auto then_a_barrier = [&] {
    all_but_one();
    Impl::Device::team_barrier();
  };
  EXPECT_THAT(verdict_on(true, then_a_barrier), HasSubstr("deadlock, with lanes at a collective"));
}

TEST(Machine, AWaitBetweenLanesHangsInLockStepAndOneBetweenSubgroupsDoesNot) {
  for (const unsigned distance : {1, GpuModel::width}) {
    for (const bool lock_step : {false, true}) {
      std::vector<std::uint64_t> words(3 * GpuModel::width);
      std::fill_n(words.begin(), distance, 1);
      const Flags flags(words.data());
      const std::string verdict = verdict_on(lock_step, [&] {
        for (unsigned polls = 1; flags.value(threadIdx.y) == 0; ++polls)
          Impl::Device::back_off(polls);
        flags.raise(threadIdx.y + distance, 1);
      });
      EXPECT_EQ(verdict.starts_with("deadlock"), lock_step && distance == 1) << verdict;
    }
  }
}

TEST(Machine, TeamsThatAllWaitForEachOtherNeedRoomForAll) {
  for (const int room : {2, 3}) {
    std::uint64_t arrived = 0;
    const std::string verdict = GpuModel::run_teams({1, room}, 3, {}, 0, [&](int /*team*/) {
      Impl::Device::fetch_add(&arrived, std::uint64_t{1});
      while (Impl::Device::load_relaxed(&arrived) < 3) {
      }
    });
    EXPECT_EQ(verdict.starts_with("deadlock"), room == 2);
  }
}

}  // namespace Seira::Test
