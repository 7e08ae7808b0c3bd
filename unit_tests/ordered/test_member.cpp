// SPDX-License-Identifier: Apache-2.0
// A block is a Kokkos team member.

#include "ordered/support.hpp"

namespace Seira::Test {

SEIRA_SUITE(Member);

template <class Exec>
using Scratch = Kokkos::View<int*, typename Exec::scratch_memory_space, Kokkos::MemoryUnmanaged>;

SEIRA_TEST(Member, ScratchOfBothLevelsIsFreshInEachBlock) {
  constexpr int blocks = 3000;
  constexpr int count = 200;
  const auto instance = busy_instance<Exec>();
  const Vector<Exec, int> sums("sums", blocks);
  const auto per_team = Kokkos::PerTeam(Scratch<Exec>::shmem_size(count));
  const auto per_thread = Kokkos::PerThread(Scratch<Exec>::shmem_size(2));
  OrderedPolicy<Exec> policy(blocks, team_of<Exec>(64));
  policy.set_scratch_size(0, per_team, per_thread).set_scratch_size(1, per_thread, per_team);
  parallel_for(
      instance, "scratch", policy, KOKKOS_LAMBDA(const OrderedMember<Exec>& block) {
        const int i = block.league_rank();
        const Scratch<Exec> near(block.team_scratch(0), count);
        const Scratch<Exec> far(block.team_scratch(1), count);
        const Scratch<Exec> own_near(block.thread_scratch(0), 2);
        const Scratch<Exec> own_far(block.thread_scratch(1), 2);
        own_near(1) = block.team_rank();
        own_far(1) = -block.team_rank();
        Kokkos::parallel_for(Kokkos::TeamThreadRange(block, int{count}), [&](int k) {
          near(k) = i + k;
          far(k) = k;
        });
        block.team_barrier();
        int sum = 0;
        Kokkos::parallel_reduce(
            Kokkos::TeamThreadRange(block, int{count}),
            [&](int k, int& part) {
              part += near(count - 1 - k) - far(count - 1 - k) + own_near(1) + own_far(1);
            },
            sum);
        Kokkos::single(Kokkos::PerTeam(block), [&] { sums(i) = sum; });
      });
  instance.fence();
  std::vector<int> expected = counting(blocks, 0);
  for (int& each : expected) each *= count;
  EXPECT_TRUE(same(to_vector(sums), expected));
}

SEIRA_TEST(Member, AThreadsLevelOneScratchIsApartFromLevelZero) {
  constexpr int count = 64;
  const auto instance = busy_instance<Exec>();
  const Vector<Exec, int> kept("kept", 1);
  OrderedPolicy<Exec> policy(1, 1);
  policy.set_scratch_size(0, Kokkos::PerTeam(Scratch<Exec>::shmem_size(count)))
      .set_scratch_size(1, Kokkos::PerThread(Scratch<Exec>::shmem_size(count)));
  parallel_for(
      instance, "apart", policy, KOKKOS_LAMBDA(const OrderedMember<Exec>& block) {
        const Scratch<Exec> near(block.team_scratch(0), count);
        const Scratch<Exec> own(block.thread_scratch(1), count);
        for (int k = 0; k < count; ++k) near(k) = 1;
        for (int k = 0; k < count; ++k) own(k) = 0;
        for (int k = 0; k < count; ++k) kept(0) += near(k);
      });
  instance.fence();
  EXPECT_THAT(to_vector(kept), ElementsAre(count));
}

SEIRA_TEST(Member, VectorLanesNestedRangesAndScans) {
  constexpr int blocks = 200;
  const auto instance = busy_instance<Exec>();
  const Vector<Exec, int> totals("totals", blocks);
  parallel_for(
      instance, "nested", OrderedPolicy<Exec>(blocks, team_of<Exec>(6), 8),
      KOKKOS_LAMBDA(const OrderedMember<Exec>& block) {
        const int i = block.league_rank();
        if (i > 0 && !block.wait(i - 1)) return;
        int cells = 0;
        Kokkos::parallel_reduce(
            Kokkos::TeamThreadRange(block, 7),
            [&](int, int& outer) {
              int row = 0;
              Kokkos::parallel_reduce(
                  Kokkos::ThreadVectorRange(block, 11), [](int, int& inner) { ++inner; }, row);
              outer += row;
            },
            cells);
        int largest = 0;
        Kokkos::parallel_reduce(
            Kokkos::TeamVectorRange(block, 24),
            [](int k, int& most) { most = Kokkos::max(most, k); }, Kokkos::Max<int>(largest));
        Kokkos::single(Kokkos::PerTeam(block),
                       [&] { totals(i) = (i > 0 ? totals(i - 1) : 0) + cells + largest; });
      });
  const Vector<Exec, int> prefixes("prefixes", blocks * 100);
  parallel_for(
      instance, "scan", OrderedPolicy<Exec>(blocks, team_of<Exec>(32)),
      KOKKOS_LAMBDA(const OrderedMember<Exec>& block) {
        const int first = totals(block.league_rank()) - 100;
        Kokkos::parallel_scan(Kokkos::TeamThreadRange(block, 100), [&](int k, int& sum, bool last) {
          if (last) prefixes(100 * block.league_rank() + k) = first + sum;
          ++sum;
        });
      });
  instance.fence();
  EXPECT_TRUE(same(to_vector(prefixes), counting(prefixes.size(), 0)));
}

template <class Exec>
struct PlainTeamFunctor {
  struct Tag {};
  Vector<Exec, int> ranks;

  [[nodiscard]] std::size_t team_shmem_size(int /*team_size*/) const { return 64; }

  KOKKOS_FUNCTION void operator()(
      Tag /*tag*/, const typename Kokkos::TeamPolicy<Exec>::member_type& team) const {
    const bool has_scratch = team.team_shmem().get_shmem(56) != nullptr;
    if (team.team_rank() == 0 && has_scratch) {
      ranks(team.league_rank()) += team.league_rank() + team.league_size();
    }
  }
};

SEIRA_TEST(Member, AKokkosFunctorWithATagAndLaunchBoundsSeesLogicalRanks) {
  using Functor = PlainTeamFunctor<Exec>;
  const auto instance = busy_instance<Exec>();
  const Functor functor{Vector<Exec, int>("ranks", 1000)};
  OrderedPolicy<Exec, typename Functor::Tag, Kokkos::LaunchBounds<128, 2>> policy(1000);
  parallel_for(instance, "tagged", policy.set_max_teams(3), functor);
  instance.fence();
  EXPECT_TRUE(same(to_vector(functor.ranks), counting(1000, 1000)));
}

SEIRA_TEST(Member, SubgroupsExchangeValues) {
  using Lanes = Subgroup<Exec>;
  constexpr int size = Lanes::size;
  const auto instance = make_instance<Exec>("a");
  const Vector<Exec, double> out("out", 4 * size);
  parallel_for(
      instance, "lanes", OrderedPolicy<Exec>(1, size), KOKKOS_LAMBDA(const OrderedMember<Exec>&) {
        const int lane = Lanes::lane();
        out(4 * lane) = Lanes::shuffle(lane + 0.5, size - 1 - lane);
        out(4 * lane + 1) = Lanes::shuffle_up(lane + 0.5, 1);
        out(4 * lane + 2) = Lanes::shuffle_down(lane + 0.5, 1);
        out(4 * lane + 3) = static_cast<double>(Lanes::ballot(lane == size - 1));
      });
  instance.fence();
  std::vector<double> expected;
  for (int lane = 0; lane < size; ++lane) {
    expected.insert(expected.end(),
                    {size - 0.5 - lane, std::max(lane - 1, 0) + 0.5,
                     std::min(lane + 1, size - 1) + 0.5, std::ldexp(1.0, size - 1)});
  }
  EXPECT_TRUE(same(to_vector(out), expected));
}

SEIRA_TEST(Member, ImpossiblePoliciesAreRefusedBeforeTheLaunch) {
  using Policy = OrderedPolicy<Exec>;
  EXPECT_THAT(error_of([] { (void)Policy(-1); }), HasSubstr("block count is -1"));
  EXPECT_THAT(error_of([] { (void)Policy(1, 0); }), HasSubstr("team size is 0"));
  EXPECT_THAT(error_of([] { (void)Policy(1, 1, 3); }), HasSubstr("power of two"));
  EXPECT_THAT(error_of([] { Policy(1).set_max_teams(0); }), HasSubstr("team limit is 0"));
  EXPECT_THAT(error_of([] { Policy(1).set_timeout(std::chrono::seconds(0)); }),
              HasSubstr("timeout"));
  EXPECT_THAT(error_of([] { Policy(1).set_scratch_size(2, Kokkos::PerTeam(8)); }),
              HasSubstr("level is 2"));

  const auto instance = busy_instance<Exec>();
  const auto refusal = [&](const Policy& policy) {
    return error_of([&] { expect_right_chain(instance, policy); });
  };
  const auto too_much = Kokkos::PerTeam(std::size_t{1} << 40);
  EXPECT_THAT(refusal(Policy(1, 5000)), HasSubstr("team size is 5000"));
  EXPECT_THAT(refusal(Policy(1).set_scratch_size(0, too_much)), HasSubstr("level-0 scratch"));
  EXPECT_THAT(refusal(Policy(1).set_scratch_size(1, too_much)), HasSubstr("level-1 scratch"));
  expect_right_chain(instance, Policy(10));
}

// Eight such teams need more scratch than any multiprocessor has.
SEIRA_TEST(Member, BoundsOnRegistersLaunchWhereFewerTeamsFit) {
  constexpr int threads = 128;
  const auto instance = busy_instance<Exec>();
  const Vector<Exec, int> ran("ran", 3);
  OrderedPolicy<Exec, Impl::RegistersFor<threads, 8>> policy(3, on_gpu<Exec> ? threads : 1);
  parallel_for(
      instance, "bounded", policy.set_scratch_size(0, Kokkos::PerTeam(on_gpu<Exec> ? 40000 : 4000)),
      KOKKOS_LAMBDA(const OrderedMember<Exec>& block) {
        if (block.team_rank() == 0) ran(block.index()) = 1;
      });
  instance.fence();
  EXPECT_THAT(to_vector(ran), ElementsAre(1, 1, 1));
}

}  // namespace Seira::Test
