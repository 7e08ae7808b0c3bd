// SPDX-License-Identifier: Apache-2.0
#include "ordered/faulty.hpp"
#include "program/support.hpp"
#include "support/tools.hpp"

namespace Seira::Test {

SEIRA_SUITE(OrderedStages);

/// Each trip adds the number of blocks to `values`, down a chain of waits, and down a chain of
/// mailbox values. The first block is slow, so that an old flag or value would be taken for its
/// own.
template <class Exec>
struct TwoChains {
  Vector<Exec, int> waited;
  Vector<Exec, int> mailed;
  Mailbox<int> box;

  TwoChains(const Instance<Exec>& instance, int blocks)
      : waited("waited", blocks), mailed("mailed", blocks), box(instance, "box", blocks) {}

  KOKKOS_FUNCTION void operator()(const OrderedMember<Exec>& block) const {
    const int i = block.league_rank();
    const int last = block.league_size() - 1;
    int slots[1] = {i - 1};
    int value[1] = {i == 0 ? mailed(last) : 0};
    if (i == 0) {
      dawdle(30);
      // Nobody has filled this slot in this trip.
      int unfilled[1] = {last};
      if (box.try_get(block, unfilled, value)) return block.abort(1);
    }
    if (!block.poll([&] { return box.try_get(block, slots, value); })) return;
    box.put(block, i, mailed(i) = value[0] + 1);
    if (i == 0) dawdle(30);
    if (i > 0 && !block.wait(i - 1)) return;
    waited(i) = waited(i > 0 ? i - 1 : last) + 1;
  }

  void expect_trips(int trips) const {
    const int blocks = waited.extent_int(0);
    EXPECT_TRUE(same(to_vector(waited), counting(blocks, (trips - 1) * blocks + 1)));
    EXPECT_TRUE(same(to_vector(mailed), counting(blocks, (trips - 1) * blocks + 1)));
  }
};

SEIRA_TEST(OrderedStages, LaunchesAndTripsTakeTurnsWithOnePieceOfWork) {
  const auto instance = busy_instance<Exec>();
  for (const RunOptions& way : all_ways) {
    for (const int blocks : {1, 3, 50}) {
      const TwoChains<Exec> chains(instance, blocks);
      const OrderedPolicy<Exec> policy(blocks, 1);
      const auto loop = repeat(5, ordered_stage("chains", policy, chains));
      for (int round = 0; round < 2; ++round) {
        EXPECT_EQ(observe([&] { run(instance, "loop", loop, way); }).kernels,
                  way.mode == RunMode::Fused ? std::vector<std::string>{"loop"}
                                             : std::vector<std::string>(5, "loop/chains"));
        parallel_for(instance, "chains", policy, chains);
      }
      instance.fence();
      chains.expect_trips(12);
    }
  }
}

SEIRA_TEST(OrderedStages, SerialNumbersWrapAroundInsideOneLongProgram) {
  constexpr int blocks = 20;
  const auto instance = busy_instance<Exec>();
  for (const RunOptions& way : all_ways) {
    // The epoch ends before the launch, before its first trip, and between two later ones.
    for (const int left : {0, 25, 1000}) {
      const TwoChains<Exec> chains(instance, blocks);
      const OrderedPolicy<Exec> policy(blocks, 1);
      end_epoch_in(instance, blocks + left);
      parallel_for(instance, "before", policy, chains);
      run(instance, "long", repeat(80, ordered_stage("chains", policy, chains)), way);
      parallel_for(instance, "after", policy, chains);
      instance.fence();
      chains.expect_trips(82);
    }
  }
}

/// Counts its threads through their own scratch of both levels, and adds that to the block before.
template <class Exec>
struct CountThreads {
  Vector<Exec, int> counts;

  KOKKOS_FUNCTION void operator()(const OrderedMember<Exec>& block) const {
    const std::int64_t i = block.index();
    auto* const near =
        static_cast<int*>(block.team_scratch(0).get_shmem(block.team_size() * sizeof(int)));
    auto* const far = static_cast<int*>(block.thread_scratch(1).get_shmem(sizeof(int)));
    *far = block.team_rank() + 1;
    block.team_barrier();
    near[block.team_rank()] = *far - block.thread_rank();
    block.meet();
    if (block.all(block.team_rank() != 0) || !block.wait_all_before(i)) return;
    if (block.team_rank() + 1 != block.team_size()) return;
    int count = i > 0 ? counts(i - 1) : counts(block.blocks() - 1);
    for (int thread = 0; thread < block.thread_count(); ++thread) count += near[thread];
    counts(i) = count;
  }

  static OrderedPolicy<Exec> policy(int blocks, int threads) {
    return OrderedPolicy<Exec>(blocks, threads)
        .set_subteams_allowed()
        .set_scratch_size(0, Kokkos::PerThread(sizeof(int)))
        .set_scratch_size(1, Kokkos::PerThread(16));
  }
};

template <class Exec>
struct AddOne {
  Vector<Exec, int> values;

  KOKKOS_FUNCTION void operator()(const StageMember<Exec>& block) const {
    block.single([&] { ++values(block.index()); });
  }
};

SEIRA_TEST(OrderedStages, TeamsOfManySizesShareOneLaunch) {
  constexpr int blocks = 300;
  const auto instance = busy_instance<Exec>();
  const auto size = [](int threads) { return on_gpu<Exec> ? threads : 1; };
  for (const RunOptions& way : fused_ways) {
    const CountThreads<Exec> body{Vector<Exec, int>("counts", blocks)};
    const auto with = [&](int threads) {
      return ordered_stage("count", body.policy(blocks, size(threads)), body);
    };
    const auto program =
        repeat(2, sequence(with(1), with(7), stage("add", blocks, 4, AddOne<Exec>{body.counts}),
                           with(100), with(320)));
    EXPECT_THAT(observe([&] { run(instance, "mixed", program, way); }).kernels,
                ElementsAre("mixed"));
    instance.fence();
    EXPECT_EQ(to_vector(body.counts).back(),
              2 * (1 + blocks * (size(1) + size(7) + size(100) + size(320))))
        << name_of(way);
  }
}

/// Uses Kokkos's nested patterns, which see the hardware's team.
template <class Exec>
struct NestedSum {
  Vector<Exec, int> sums;

  KOKKOS_FUNCTION void operator()(const OrderedMember<Exec>& block) const {
    const std::int64_t i = block.index();
    int sum = 0;
    Kokkos::parallel_reduce(
        Kokkos::TeamThreadRange(block, 1000), [](int /*k*/, int& part) { ++part; }, sum);
    if (i > 0 && !block.wait(i - 1)) return;
    if (block.thread_rank() == 0)
      sums(i) = sums(i > 0 ? i - 1 : block.blocks() - 1) + sum + block.thread_count();
  }
};

template <class Exec>
struct LastIsBelow {
  Vector<Exec, int> values;
  int limit;

  KOKKOS_FUNCTION bool operator()() const { return values(values.size() - 1) < limit; }
};

SEIRA_TEST(OrderedStages, TeamsThatCannotShareAKernelAreStillHonoured) {
  constexpr int blocks = 10;
  const auto instance = busy_instance<Exec>();
  const NestedSum<Exec> body{Vector<Exec, int>("sums", blocks)};
  const Kokkos::View<int, typename Exec::memory_space> trips("trips");
  const int lanes = on_gpu<Exec> ? 4 : 1;
  const auto narrow = ordered_stage("narrow", OrderedPolicy<Exec>(blocks, 1, lanes), body);
  const auto wide = ordered_stage("wide", OrderedPolicy<Exec>(blocks, team_of<Exec>(64)), body);
  const auto add = stage("add", blocks, 1, AddOne<Exec>{body.sums});
  const int each_trip = 2 * blocks * (1000 + lanes) + blocks * (1000 + team_of<Exec>(64)) + 1;
  const auto loop = while_(LastIsBelow<Exec>{body.sums, 3 * each_trip},
                           sequence(repeat(trips, narrow, "twice"),
                                    if_(LastIsBelow<Exec>{body.sums, 0}, add, wide), add));
  const auto outcome = [&](int count, int limit) {
    Kokkos::deep_copy(trips, count);
    Kokkos::deep_copy(body.sums, 0);
    return error_of([&] {
      run(instance, "apart", loop.with_trip_limit(limit, "grow"));
      instance.fence();
    });
  };
  EXPECT_THAT(outcome(2, 2), AllOf(HasSubstr("apart"), HasSubstr("loop \"grow\" would pass")));
  EXPECT_THAT(outcome(-1, 3), HasSubstr("count of \"twice\" is -1"));
  EXPECT_EQ(outcome(2, 3), "nothing was thrown");
  EXPECT_EQ(to_vector(body.sums).back(), 3 * each_trip);
}

SEIRA_TEST(OrderedStages, AFailureNamesItsStageAndEndsTheRun) {
  const auto instance = busy_instance<Exec>();
  const Vector<Exec, int> ran("ran", 500);
  const auto expect_failure = [&](Mistake mistake, const OrderedPolicy<Exec>& policy,
                                  const RunOptions& way, const char* cause) {
    const TwoChains<Exec> chains(instance, 5);
    const auto faulty =
        ordered_stage("faulty", policy, Faulty<Exec>{mistake, {instance, "box", 1}});
    EXPECT_THAT(error_of([&] {
                  run(instance, "whole",
                      repeat(1000, sequence(faulty, stage("later", 500, 256, AddOne<Exec>{ran}))),
                      way);
                  instance.fence();
                }),
                AllOf(HasSubstr("whole"), HasSubstr("faulty"), HasSubstr(cause)));
    EXPECT_THAT(to_vector(ran), Each(0));
    parallel_for(instance, "chains", OrderedPolicy<Exec>(5, 1), chains);
    instance.fence();
    chains.expect_trips(1);
  };
  // On a GPU: subteams within a warp and of several, the whole team, and a launch of its own.
  for (const int size : {1, team_of<Exec>(96), team_of<Exec>(256), team_of<Exec>(40)}) {
    for (const RunOptions& way : {RunOptions{1}, RunOptions(), separate}) {
      const auto policy = endless<Exec>(size).set_subteams_allowed(size != 40);
      expect_failure(Mistake::WaitOnLater, policy, way, "block 7 waited on block 9");
      expect_failure(Mistake::GetFromLater, policy, way, "block 7 waited on block 8");
      expect_failure(Mistake::LeaveUnfilled, policy, way, "slot 0, which block 7 left unfilled");
      expect_failure(Mistake::BadSlot, policy, way, "block 7 used slot 1 of a mailbox of 1");
      expect_failure(Mistake::Abort, policy, way, "block 7 aborted with code 42");
      if (size == 1) continue;
      expect_failure(Mistake::FirstReturns, policy, way, "some threads of block 7");
      expect_failure(Mistake::LastReturns, policy, way, "some threads of block 7");
    }
  }
}

/// Block `reader` asks for a slot that block `producer` never fills.
template <class Exec>
struct AskInVain {
  Mailbox<int> box;
  int producer;
  int reader;

  KOKKOS_FUNCTION void operator()(const OrderedMember<Exec>& block) const {
    const int i = block.league_rank();
    int value = 0;
    if (i >= reader && !box.get(block, i - 1, i == reader ? producer : i - 1, value)) return;
    if (i >= reader) box.put(block, i, value);
  }
};

// The producer's team is by then waiting in a later block, or has left, or is the reader's.
SEIRA_TEST(OrderedStages, AnUnfilledSlotIsNoticedWhereFlagsGoAheadOfWrites) {
  constexpr int blocks = 60;
  const auto instance = busy_instance<Exec>();
  for (const RunOptions& way : all_ways) {
    for (const auto& [producer, reader] : {std::pair(0, 1), std::pair(2, 30), std::pair(58, 59)}) {
      const AskInVain<Exec> body{{instance, "box", blocks}, producer, reader};
      const auto policy =
          OrderedPolicy<Exec>(blocks, 1).set_mailbox_only().set_max_teams(way.max_teams);
      for (const bool as_stage : {false, true}) {
        EXPECT_THAT(error_of([&] {
                      if (as_stage)
                        run(instance, "whole", ordered_stage("vain", policy, body), way);
                      if (!as_stage) parallel_for(instance, "vain", policy, body);
                      instance.fence();
                    }),
                    HasSubstr("block " + std::to_string(producer) + " left unfilled"));
      }
    }
  }
}

/// More than a GPU kernel's arguments hold.
template <class Exec>
struct LargeBody {
  Vector<Exec, int> values;
  Kokkos::Array<int, 9000> table = {};

  KOKKOS_FUNCTION void operator()(const OrderedMember<Exec>& block) const {
    const int i = block.league_rank();
    if (i > 0 && !block.wait(i - 1)) return;
    values(i) += (i > 0 ? values(i - 1) : 0) + table[1999 - i];
  }
};

SEIRA_TEST(OrderedStages, ALargeBodyWithLaunchBoundsKeepsItsValuesWhileItIsQueued) {
  const auto instance = busy_instance<Exec>();
  const OrderedPolicy<Exec, Kokkos::LaunchBounds<256, 1>> policy(3, 1);
  LargeBody<Exec> body{Vector<Exec, int>("values", 3)};
  body.table[1999] = 1;
  parallel_for(instance, "large", policy, body);
  body.table[1999] = 10;
  run(instance, "large", ordered_stage("large", policy, body));
  body.table[1999] = 100;
  run(instance, "large", ordered_stage("large", policy, body), fused);
  body.table[1999] = 1000;
  instance.fence();
  EXPECT_EQ(to_vector(body.values), (std::vector{111, 123, 136}));
}

SEIRA_TEST(OrderedStages, APolicyThatPromisesFilledMailboxesRefusesAWait) {
  using Policy = OrderedPolicy<Exec, FilledMailboxesOnly>;
  static_assert(std::is_void_v<typename Policy::work_tag>);
  const auto instance = busy_instance<Exec>();
  const Chain<Exec> chain{Vector<Exec, int>("chain", 5)};
  EXPECT_THAT(error_of([&] {
                run(instance, "promise", ordered_stage("chain", Policy(5, 1), chain), fused);
                instance.fence();
              }),
              testing::HasSubstr("mailboxes only"));
}

SEIRA_TEST(OrderedStages, TheScratchLimitThatAnErrorNamesCanBeUsed) {
  const auto instance = busy_instance<Exec>();
  const Chain<Exec> chain{Vector<Exec, int>("chain", 5)};
  const auto run_with = [&](std::size_t bytes) {
    OrderedPolicy<Exec> policy(5, on_gpu<Exec> ? 256 : 1);
    policy.set_scratch_size(0, Kokkos::PerTeam(bytes));
    run(instance, "full", ordered_stage("chain", policy, chain));
    instance.fence();
  };
  const std::string error = error_of([&] { run_with(std::size_t{1} << 40); });
  const std::string before_limit = "at most ";
  ASSERT_THAT(error, HasSubstr(before_limit));
  run_with(std::stoul(error.substr(error.find(before_limit) + before_limit.size())) / 16 * 16);
  EXPECT_EQ(to_vector(chain.values), counting(5, 1));
}

SEIRA_TEST(OrderedStages, TheFirstThreadNamesTheAwaitedBlockAndSlotsMayHaveShortIndices) {
  const auto instance = busy_instance<Exec>();
  const Vector<Exec, int> values("values", 100);
  const Mailbox<int> box(instance, "box", 100);
  const auto body = KOKKOS_LAMBDA(const OrderedMember<Exec>& block) {
    const int i = block.league_rank();
    if (i > 0 && !block.wait(block.thread_rank() == 0 ? i - 1 : -1)) return;
    const std::int8_t slots[2] = {static_cast<std::int8_t>(i - 1), -1};
    int mailed[2] = {0, 1};
    if (!block.all(box.get(block, slots, slots, mailed)) || block.thread_rank() != 0) return;
    values(i) = (i > 0 ? values(i - 1) : 0) + mailed[1];
    box.put(block, i, 0);
  };
  run(instance, "first", ordered_stage("chain", OrderedPolicy<Exec>(100, team_of<Exec>(64)), body),
      on_gpu<Exec> ? fused : RunOptions());
  instance.fence();
  EXPECT_EQ(to_vector(values), counting(100, 1));
}

TEST(HostOrderedStages, AnExceptionReachesTheCaller) {
  using Exec = Kokkos::DefaultHostExecutionSpace;
  const auto body = [](const OrderedMember<Exec>& block) {
    if (block.index() > 0 && !block.wait(block.index() - 1)) return;
    if (block.index() == 7) throw std::range_error("mine");
  };
  const auto instance = busy_instance<Exec>();
  for (const RunOptions& way : {RunOptions(), separate}) {
    EXPECT_THROW(run(instance, "throws", ordered_stage("chain", endless<Exec>(), body), way),
                 std::range_error);
  }
  expect_right_chain(instance, OrderedPolicy<Exec>(100));
}

}  // namespace Seira::Test
