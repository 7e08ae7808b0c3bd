// SPDX-License-Identifier: Apache-2.0

// The choice between one kernel and several, and what must hold in both.

#include <Seira/instance/pool.hpp>

#include "kokkos_stages/support.hpp"
#include "support/gate.hpp"

namespace Seira::Test {

namespace {

struct Below {
  Words words;
  unsigned limit;

  KOKKOS_FUNCTION bool operator()() const { return words(0) < limit; }
};

TEST(Modes, SmallStagesAreFusedAndLargeOnesAreNot) {
  const auto instance = busy_instance<Exec>();
  const Add add{Words("words", 1)};
  const auto loop = [&](int size) { return while_(Below{add.words, 5}, stage("add", size, add)); };
  const RunMode large = on_gpu<Exec> ? RunMode::Separate : RunMode::Fused;
  const RunMode steered = Impl::has_graphs<Exec> ? RunMode::Separate : RunMode::HostDriven;
  EXPECT_EQ(run_mode(instance, loop(10'000)), RunMode::Fused);
  EXPECT_EQ(run_mode(instance, loop(1 << 30)), on_gpu<Exec> ? steered : RunMode::Fused);
  EXPECT_EQ(run_mode(instance, loop(1 << 30), fused), RunMode::Fused);
  EXPECT_EQ(run_mode(instance, loop(1), separate), steered);
  EXPECT_EQ(run_mode(instance, repeat(10, stage("add", 10'000, add))), RunMode::Fused);
  EXPECT_EQ(run_mode(instance, repeat(10, stage("add", 1 << 30, add))), large);
  EXPECT_EQ(value_of(add.words), 0U);
}

// The second run reuses the graph of the first, which has not started yet.
TEST(Modes, SeparateKernelsOfQueuedRunsKeepTheirArgumentsAndTheHostDoesNotWait) {
  if (!Impl::has_graphs<Exec>) GTEST_SKIP() << "the host drives separate kernels here";
  const auto instance = busy_instance<Exec>();
  std::vector<Words> all(6);
  for (int i = 0; i < 6; ++i) all[i] = Words("words", 1000 * (i + 1));
  int runs = 0;
  expect_independent_of(instance, [&] {
    for (const int end = runs + 3; runs < end; ++runs) {
      const Add add{all[runs], runs + 1U};
      run(instance, "loop",
          while_(Below{add.words, 10 * add.amount}, stage("add", add.words.size(), add)), separate);
    }
  });
  for (unsigned i = 0; i < 6; ++i) EXPECT_THAT(to_vector(all[i]), Each(10 * (i + 1)));
}

TEST(Modes, CountedLoopsMakeEveryTrip) {
  const auto instance = busy_instance<Exec>();
  for (const int trips : {0, 1, 30, 513, 1100}) {
    for (const RunOptions& way : {fused, separate}) {
      const Add add{Words("words", 300)};
      run(instance, "trips", repeat(trips, stage("add", 300, add)), way);
      EXPECT_THAT(to_vector(add.words), Each(trips)) << name_of(way);
    }
  }
}

TEST(Modes, ACountInAViewMayHaveAnySize) {
  const auto instance = busy_instance<Exec>();
  const Cell<int> count("count");
  for (const int size : {0, 1, 300'000, 1'234'567, on_gpu<Exec> ? 300'000'001 : 3}) {
    Kokkos::deep_copy(count, size);
    for (const RunOptions& way : {fused, separate}) {
      const Add add{Words("words", size + 1)};
      run(instance, "counted", stage("add", count, add), way);
      const auto words = to_vector(add.words);
      EXPECT_EQ(
          std::ranges::find_if(words, [](unsigned word) { return word != 1; }) - words.begin(),
          size);
    }
  }
}

struct SlowAbort {
  Cell<int> started;

  KOKKOS_FUNCTION void operator()(const StageMember<Exec>& block) const {
    if (block.index() == 0) return block.abort(3);
    block.single([&] { Kokkos::atomic_inc(&started()); });
    dawdle(100);
  }
  KOKKOS_FUNCTION void operator()(const StageMember<Exec>& block, int& /*sum*/) const {
    (*this)(block);
  }
};

TEST(Modes, AnAbortStopsTheOtherTeamsSoonAndAllThatFollows) {
  constexpr int blocks = 1 << 22;
  const auto instance = busy_instance<Exec>();
  const Add add{Words("words", 300)};
  const Cell<int> sum("sum");
  const SlowAbort body{Cell<int>("started")};
  const auto expect_stop = [&](const auto& aborting, const RunOptions& way) {
    Kokkos::deep_copy(body.started, 0);
    Kokkos::deep_copy(sum, 5);
    EXPECT_THAT(
        outcome_of(instance, repeat(1 << 30, sequence(aborting, stage("add", 300, add))), way),
        HasSubstr("block 0 of stage \"slow\" aborted with code 3"));
    EXPECT_LT(value_of(body.started), on_gpu<Exec> ? blocks / 50 : 2000) << name_of(way);
    EXPECT_THAT(to_vector(add.words), Each(0));
    EXPECT_EQ(value_of(sum), 5);
  };
  for (const RunOptions& way : {fused, separate, by_host}) {
    expect_stop(stage("slow", blocks, 256, body), way);
    expect_stop(reduce_stage("slow", blocks, 256, body, sum), way);
  }
  // Teams that these loops leave idle would walk them for ever.
  const auto loops = [](const auto& inner) { return repeat(1000, repeat(1000, inner)); };
  EXPECT_THAT(
      outcome_of(instance,
                 sequence(stage("slow", 4, 256, body), loops(loops(stage("add", 1, add)))), fused),
      HasSubstr("aborted"));
}

struct FillScratch {
  Words sums;
  int words;

  KOKKOS_FUNCTION void operator()(const StageMember<Exec>& block) const {
    auto* const own = static_cast<int*>(block.scratch(1).get_shmem(sizeof(int) * words));
    block.for_each(words, [&](int k) { own[k] = static_cast<int>(block.index()); });
    block.barrier();
    unsigned right = 0;
    block.reduce(
        words, [&](int k, unsigned& part) { part += own[words - 1 - k] == block.index() ? 1 : 0; },
        right);
    block.single([&] { sums(block.index()) = right; });
  }
};

TEST(Modes, LegalLevelOneScratchIsGrantedAtAnyWidthAndGoesBackToThePool) {
  const auto instance = busy_instance<Exec>();
  for (const auto& [width, bytes] : {std::pair(1, 128 << 10), std::pair(32, 4 << 20)}) {
    for (const RunOptions& way : {fused, separate}) {
      const FillScratch fill{Words("sums", 9), bytes / 4};
      const std::size_t before = pool_stats<Memory>().used_bytes;
      run(instance, "far", stage("fill", 9, width, fill).with_scratch(1, Kokkos::PerTeam(bytes)),
          way);
      EXPECT_THAT(to_vector(fill.sums), Each(bytes / 4));
      EXPECT_LT(pool_stats<Memory>().used_bytes, before + (1 << 20));
    }
  }
}

/// Breaks the promise of `pure`: every call gives the other answer.
struct Fickle {
  Cell<int> calls;

  KOKKOS_FUNCTION bool operator()() const { return Kokkos::atomic_fetch_add(&calls(), 1) % 2 == 0; }
};

TEST(Modes, APredicateThatIsNotPureFailsTheRunInsteadOfHangingIt) {
  const auto instance = busy_instance<Exec>();
  const Add add{Words("words", 20'000)};
  const auto wide = stage("add", 20'000, add);
  const auto program =
      sequence(wide, while_(pure(Fickle{Cell<int>("calls")}), sequence(wide, wide)));
  // A CPU evaluates it once anyway.
  EXPECT_THAT(outcome_of(instance, program, fused),
              HasSubstr(on_gpu<Exec> ? "marked as pure" : no_error));
  EXPECT_EQ(outcome_of(instance, program, separate), no_error);
}

struct Total {
  Words words;

  KOKKOS_FUNCTION void operator()(int i, unsigned& sum) const { sum += words(i); }
};

struct IsBelow {
  Cell<unsigned> sum;
  unsigned limit;

  KOKKOS_FUNCTION bool operator()() const { return sum() < limit; }
};

// More decisions than the ring of announcements holds, with teams that the stages leave idle.
TEST(Modes, ALongLoopOfSharedReductionsAndPurePredicates) {
  constexpr unsigned trips = 700;
  const auto instance = busy_instance<Exec>();
  for (const int size : {1, 3000, 400'000}) {
    if (size > 3000 && !on_gpu<Exec>) continue;
    const Add add{Words("words", size)};
    const Add once{Words("once", 500'000)};
    const Cell<unsigned> sum("sum");
    const auto trip = sequence(stage("add", size, add),
                               reduce_stage("total", size, Total{add.words}, sum).joined_by_all());
    run(instance, "long",
        sequence(while_(pure(IsBelow{sum, trips * size}), trip), stage("once", 500'000, once)),
        fused);
    EXPECT_THAT(to_vector(add.words), Each(trips));
    EXPECT_THAT(to_vector(once.words), Each(1));
  }
}

TEST(Modes, OnAHostAnExceptionReachesTheCallerFromTeamsOfAnySize) {
  using Host = Kokkos::DefaultHostExecutionSpace;
  struct Throws {
    KOKKOS_FUNCTION void operator()(const Kokkos::TeamPolicy<Host>::member_type& team,
                                    int& sum) const {
      KOKKOS_IF_ON_HOST((if (team.league_rank() == thrower &&
                             team.team_rank() == 0) throw std::range_error("mine");))
      team.team_barrier();
      ++sum;
    }
    int thrower;
  };
  const auto instance = busy_instance<Host>();
  const Kokkos::View<int, Kokkos::HostSpace> sum("sum");
  for (const int size : {1, team_of<Host>(2)}) {
    const Kokkos::TeamPolicy<Host> policy(instance.exec(), 20, size);
    for (const RunOptions& way : {RunOptions(), separate}) {
      EXPECT_THROW(run(instance, "throws", reduce_stage("sum", policy, Throws{7}, sum), way),
                   std::range_error);
      run(instance, "again", reduce_stage("sum", policy, Throws{-1}, sum), way);
      EXPECT_EQ(sum(), 20 * size);
    }
  }
}

}  // namespace

}  // namespace Seira::Test
