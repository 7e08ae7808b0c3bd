// SPDX-License-Identifier: Apache-2.0
// Each way for a launch to fail ends it, is reported once, and leaves the instance usable.

#include <stdexcept>

#include "ordered/faulty.hpp"

namespace Seira::Test {

SEIRA_SUITE(Failures);

template <class Exec>
void launch_faulty(const Instance<Exec>& instance, Mistake mistake,
                   const OrderedPolicy<Exec>& policy = endless<Exec>()) {
  parallel_for(instance, "faulty", policy, Faulty<Exec>{mistake, {instance, "box", 1}});
}

template <class Exec>
void expect_failure(Mistake mistake, const OrderedPolicy<Exec>& policy, const std::string& cause) {
  const auto instance = busy_instance<Exec>();
  EXPECT_THAT(error_of([&] {
                launch_faulty(instance, mistake, policy);
                instance.fence();
              }),
              AllOf(HasSubstr("parallel_for"), HasSubstr("faulty"), HasSubstr(cause)));
  expect_right_chain(instance, OrderedPolicy<Exec>(100));
}

SEIRA_TEST(Failures, EachMistakeIsNamedWithItsBlock) {
  for (const int team_size : {1, team_of<Exec>(96)}) {
    for (const int teams : {1, 1 << 30}) {
      const auto policy = endless<Exec>(team_size).set_max_teams(teams);
      expect_failure(Mistake::WaitOnLater, policy, "block 7 waited on block 9");
      expect_failure(Mistake::WaitOnSelf, policy, "block 7 waited on block 7");
      expect_failure(Mistake::WaitOnNegative, policy, "block 7 waited on block -1");
      expect_failure(Mistake::WaitAllBeyond, policy, "block 7 waited on block 7");
      expect_failure(Mistake::GetFromLater, policy, "block 7 waited on block 8");
      expect_failure(Mistake::LeaveUnfilled, policy, "slot 0, which block 7 left unfilled");
      expect_failure(Mistake::BadSlot, policy, "block 7 used slot 1 of a mailbox of 1");
      expect_failure(Mistake::Abort, policy, "block 7 aborted with code 42");
    }
  }
}

SEIRA_TEST(Failures, ThreadsThatPartBeforeAWait) {
  if (team_of<Exec>(96) == 1) GTEST_SKIP() << "a team has one thread";
  for (const Mistake mistake : {Mistake::FirstReturns, Mistake::LastReturns}) {
    expect_failure(mistake, endless<Exec>(team_of<Exec>(96)), "some threads of block 7");
  }
}

template <class Exec>
struct OneReturns {
  int stray;

  KOKKOS_FUNCTION void operator()(const OrderedMember<Exec>& block) const {
    if (block.index() == 2 && block.team_rank() == stray) return;
    if (block.index() > 0) (void)block.wait(block.index() - 1);
  }
};

SEIRA_TEST(Failures, WhicheverThreadReturnsBeforeAWait) {
  const int size = team_of<Exec>(128);
  if (size == 1) GTEST_SKIP() << "a team has one thread";
  const auto instance = busy_instance<Exec>();
  for (int stray = 0; stray < size; ++stray) {
    EXPECT_THAT(error_of([&] {
                  parallel_for(instance, "stray", endless<Exec>(size), OneReturns<Exec>{stray});
                  instance.fence();
                }),
                HasSubstr("some threads of block 2"))
        << "thread " << stray;
  }
}

SEIRA_TEST(Failures, WithMailboxesOnlyAWaitFailsAndAnUnfilledSlotIsStillNoticed) {
  const auto policy = endless<Exec>().set_mailbox_only();
  expect_failure(Mistake::Dawdle, policy, "mailboxes only");
  const auto instance = busy_instance<Exec>();
  const Mailbox<int> box(instance, "box", 1);
  const auto read = KOKKOS_LAMBDA(const OrderedMember<Exec>& block) {
    int value = 0;
    if (block.index() > 0) (void)box.get(block, 0, 0, value);
  };
  EXPECT_THAT(error_of([&] {
                parallel_for(instance, "read", policy, read);
                instance.fence();
              }),
              HasSubstr("block 0 left unfilled"));
}

SEIRA_TEST(Failures, ATimeout) {
  if (team_of<Exec>(2) == 1) GTEST_SKIP() << "one team never waits";
  expect_failure(Mistake::Dawdle, endless<Exec>().set_timeout(std::chrono::milliseconds(50)),
                 "timed out waiting on block");
}

SEIRA_TEST(Failures, ATimeoutInPoll) {
  const auto instance = busy_instance<Exec>();
  const auto policy = OrderedPolicy<Exec>(1, 1).set_timeout(std::chrono::milliseconds(5));
  const auto never = KOKKOS_LAMBDA(const OrderedMember<Exec>& block) {
    (void)block.poll([] { return false; });
  };
  EXPECT_THAT(error_of([&] {
                parallel_for(instance, "never", policy, never);
                instance.fence();
              }),
              HasSubstr("block 0 timed out in poll"));
}

SEIRA_TEST(Failures, AMailboxOfAnotherInstance) {
  const auto instance = make_instance<Exec>("a");
  const auto other = make_instance<Exec>("b");
  const Faulty<Exec> body{Mistake::Dawdle, {other, "box", 1}};
  EXPECT_THAT(error_of([&] {
                parallel_for(instance, "foreign", endless<Exec>(), body);
                instance.fence();
              }),
              HasSubstr("not made on this instance"));
}

SEIRA_TEST(Failures, TheFirstCoveringWaitThrowsAndSoDoEventsRecordedBeforeIt) {
  const auto instance = busy_instance<Exec>();
  const auto follower = make_instance<Exec>("follower");
  const auto stranger = make_instance<Exec>("stranger");
  const Event before = instance.record();
  const std::string at_launch = error_of([&] { launch_faulty(instance, Mistake::Abort); });
  if (on_gpu<Exec>) {
    EXPECT_EQ(at_launch, "nothing was thrown");
    const Event after = instance.record();
    follower.wait(after);
    EXPECT_NO_THROW(before.wait());
    EXPECT_NO_THROW(stranger.fence());
    EXPECT_THAT(error_of([&] { follower.fence(); }), HasSubstr("code 42"));
    EXPECT_THAT(error_of([&] { after.wait(); }), HasSubstr("code 42"));
  } else {
    EXPECT_THAT(at_launch, HasSubstr("code 42"));
  }
  EXPECT_NO_THROW(instance.record().wait());
  EXPECT_NO_THROW(fence());
}

SEIRA_TEST(Failures, OneThatNobodySawIsPrintedAtFinalize) {
  if (!on_gpu<Exec>) GTEST_SKIP() << "the launch itself throws";
  const auto fail_and_finalize = [] {
    launch_faulty(make_instance<Exec>("dropped"), Mistake::Abort);
    Kokkos::finalize();
    std::_Exit(0);
  };
  EXPECT_EXIT(fail_and_finalize(), testing::ExitedWithCode(0), "faulty.*code 42");
}

}  // namespace Seira::Test
