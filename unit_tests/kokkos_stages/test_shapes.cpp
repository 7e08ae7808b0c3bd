// SPDX-License-Identifier: Apache-2.0

// Vectors of parts, concurrent parts, and random programs against plain launches.

#include <random>

#include "kokkos_stages/late_start.hpp"
#include "support/tools.hpp"

namespace Seira::Test {

namespace {

/// Each word depends on one far from it in the other half, and on the last sum.
struct Stir {
  Words to, from;
  Cell<unsigned> sum;
  unsigned salt;

  KOKKOS_FUNCTION void operator()(int i) const {
    to(i) =
        to(i) * 31 + from(from.size() - 1 - i * std::size_t{37} % from.size()) * 7 + sum() + salt;
  }
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    auto* const kept = static_cast<int*>(team.team_shmem().get_shmem(sizeof(int)));
    if (team.team_rank() == 0) *kept = team.league_rank();
    team.team_barrier();
    Kokkos::single(Kokkos::PerThread(team), [&] {
      if (team.team_rank() == team.team_size() - 1) (*this)(*kept);
    });
  }
  KOKKOS_FUNCTION void operator()(int i, unsigned& part) const { part += from(i) + sum(); }
};

/// Two halves of a mesh block, which no other block touches.
struct Patch {
  Words left, right;

  explicit Patch(int size) : left("left", size), right("right", size) {}

  [[nodiscard]] int size() const { return left.extent_int(0); }
  [[nodiscard]] Stir forth(const Cell<unsigned>& sum) const { return {right, left, sum, 1}; }
  [[nodiscard]] Stir back(const Cell<unsigned>& sum) const { return {left, right, sum, 2}; }
};

Teams teams_for(int league, int size = 1) {
  return Teams(league, size).set_scratch_size(0, Kokkos::PerTeam(16));
}

/// All that a random program changes. Its predicates read a tape, so its shape is chosen at run
/// time.
struct World {
  std::vector<Patch> patches;
  Patch whole{5000};
  Cell<unsigned> sum{"sum"};
  Cell<int> position{"position"};
  Cell<int> count{"count"};
  Vector<Exec, int> tape;
  std::vector<int> sizes;
  int trips;

  explicit World(unsigned seed) {
    std::mt19937 random(seed);
    const auto any_size = [&] { return static_cast<int>(random() % (1U << (random() % 13))); };
    std::vector<int> entries(40);
    for (int& entry : entries) entry = 4 * any_size() + static_cast<int>(random() % 4);
    entries[0] |= 1;
    tape = to_view<Exec, int>("tape", entries);
    for (unsigned i = seed % 7; i > 0; --i) patches.emplace_back(seed % 2 == 0 ? 300 : any_size());
    sizes = {any_size(), any_size(), 1 + any_size(), any_size()};
    trips = static_cast<int>(random() % 4);
  }

  [[nodiscard]] std::vector<unsigned> state() const {
    std::vector<unsigned> all = to_vector(whole.left);
    std::ranges::copy(to_vector(whole.right), std::back_inserter(all));
    for (const Patch& patch : patches)
      std::ranges::copy(to_vector(patch.left), std::back_inserter(all));
    all.push_back(value_of(sum));
    all.push_back(value_of(position));
    return all;
  }
};

/// Takes the next entry of the tape, which also sets the count. The tape's end is all false.
struct Draw {
  Vector<Exec, int> tape;
  Cell<int> position, count;

  KOKKOS_FUNCTION bool operator()() const {
    const int entry = position() < tape.extent_int(0) ? tape(position()) : 0;
    ++position();
    count() = entry / 4;
    return entry % 4 != 0;
  }
  KOKKOS_FUNCTION void operator()(int /*index*/, int& drawn) const { drawn = (*this)() ? 1 : 0; }
};

struct SumIsOdd {
  Cell<unsigned> sum;

  KOKKOS_FUNCTION bool operator()() const { return sum() / 4 % 2 == 1; }
};

auto program_of(const World& world, const Census& census) {
  const Draw draw{world.tape, world.position, world.count};
  const Stir forth = world.whole.forth(world.sum);
  const Stir back = world.whole.back(world.sum);
  const auto both = [&](const Patch& patch) {
    return sequence(stage("forth", patch.size(), patch.forth(world.sum)),
                    stage("back", patch.size(), patch.back(world.sum)));
  };
  const auto level = [&](int size) { return repeat(world.trips, stage("level", size, back)); };
  std::vector<decltype(both(world.whole))> patches;
  std::ranges::transform(world.patches, std::back_inserter(patches), both);
  const std::vector levels{level(world.sizes[0]), level(world.sizes[1])};

  const auto inner = while_(draw, sequence(stage("counted", world.count, forth), sequence(levels)));
  return while_(
      draw,
      sequence(census,
               concurrent(concurrent(patches),
                          stage("teams", teams_for(world.sizes[3], on_gpu<Exec> ? 64 : 1), back)),
               reduce_stage("sum", world.sizes[2], forth, world.sum).joined_by_all(),
               if_(pure(SumIsOdd{world.sum}), stage("odd", world.sizes[0], forth),
                   sequence(stage("even", 1 + world.sizes[1], back), inner)),
               reduce_stage("counted sum", world.count, back, world.sum)));
}

void launch_plainly(const World& world) {
  const auto draw = [&] {
    int drawn = 0;
    Kokkos::parallel_reduce(1, Draw{world.tape, world.position, world.count}, drawn);
    return drawn != 0;
  };
  const Stir forth = world.whole.forth(world.sum);
  const Stir back = world.whole.back(world.sum);
  const auto add_up = [&](int size, const Stir& stir) {
    unsigned sum = 0;
    Kokkos::parallel_reduce(size, stir, sum);
    Kokkos::deep_copy(world.sum, sum);
    return sum;
  };
  while (draw()) {
    for (const Patch& patch : world.patches) {
      Kokkos::parallel_for(patch.size(), patch.forth(world.sum));
      Kokkos::parallel_for(patch.size(), patch.back(world.sum));
    }
    Kokkos::parallel_for(teams_for(world.sizes[3]), back);
    if (add_up(world.sizes[2], forth) / 4 % 2 == 1) {
      Kokkos::parallel_for(world.sizes[0], forth);
    } else {
      Kokkos::parallel_for(1 + world.sizes[1], back);
      while (draw()) {
        Kokkos::parallel_for(value_of(world.count), forth);
        for (int i = 0; i < 2 * world.trips; ++i)
          Kokkos::parallel_for(world.sizes[i / world.trips], back);
      }
    }
    add_up(value_of(world.count), back);
  }
}

TEST(Shapes, RandomProgramsEqualPlainLaunches) {
  const auto instance = busy_instance<Exec>();
  for (unsigned seed = 0; seed < 30; ++seed) {
    const World plain(seed);
    launch_plainly(plain);
    for (const RunOptions& way : {all_ways[seed % 3], fused, separate, by_host}) {
      const World world(seed);
      run(instance, "random", program_of(world, Census()), way);
      instance.fence();
      ASSERT_TRUE(same(world.state(), plain.state())) << "seed " << seed << ", " << name_of(way);
    }
  }
}

TEST(Shapes, TeamsThatStartLateJoinWhereverTheCrewIs) {
  if (team_of<Exec>(2) == 1) GTEST_SKIP() << "there is only one team";
  const auto instance = busy_instance<Exec>();
  int grown = 0;
  // On a loaded machine a late team often gets no core before the program ends.
  for (unsigned seed = 0; seed < 30 || (grown <= 3 && seed < 600); ++seed) {
    const World plain(seed);
    launch_plainly(plain);
    const World world(seed);
    const Census census;
    run_with_late_teams(instance, program_of(world, census), world.position,
                        1 + static_cast<int>(seed % 3));
    instance.fence();
    ASSERT_TRUE(same(world.state(), plain.state())) << "seed " << seed;
    const std::vector<int> sizes = to_vector(census.sizes);
    grown += sizes[1] > sizes[0] ? 1 : 0;
  }
  EXPECT_GT(grown, 3);
}

TEST(Shapes, ConcurrentTeamsOfDifferentSizesKeepThem) {
  const auto instance = busy_instance<Exec>();
  const Cell<unsigned> sum("sum");
  for (const int second : {1, team_of<Exec>(64)}) {
    const std::vector plain{Patch(70), Patch(0), Patch(500)};
    const std::vector staged{Patch(70), Patch(0), Patch(500)};
    const auto one = [&](int i) {
      return stage("teams", teams_for(staged[i].size(), i == 2 ? second : 1), staged[i].back(sum));
    };
    const auto all = concurrent(std::vector{one(0), one(1), one(2)});
    const auto events = observe([&] { run(instance, "all", all, separate); });
    EXPECT_EQ(events.kernels.size(), second == 1 ? 1U : 2U);
    for (const int i : {0, 2}) {
      Kokkos::parallel_for(teams_for(plain[i].size()), plain[i].back(sum));
      EXPECT_TRUE(same(to_vector(staged[i].left), to_vector(plain[i].left)));
    }
  }
}

/// Copies one word, the first of them slowly.
struct SlowCopy {
  Words to, from;

  KOKKOS_FUNCTION void operator()(const StageMember<Exec>& block) const {
    if (block.index() == 0) dawdle(2000);
    block.single([&] { to(block.index()) = from(block.blocks() - 1 - block.index()) + 1; });
  }
};

struct NoBlocks {
  KOKKOS_FUNCTION Kokkos::Array<std::int64_t, 1> operator()(std::int64_t /*index*/) const {
    return {-1};
  }
};

TEST(Shapes, AfterNamesNoBlocksOfAnotherConcurrentPart) {
  const auto instance = busy_instance<Exec>();
  const Patch first(4);
  const Patch second(4);
  const auto copy = [](const Words& to, const Words& from) {
    return stage("copy", 4, 256, SlowCopy{to, from});
  };
  run(instance, "whole",
      sequence(copy(first.left, first.right),
               concurrent(copy(second.left, second.right).after(NoBlocks()),
                          copy(first.right, first.left).after(NoBlocks())),
               copy(second.right, first.right).after(NoBlocks())),
      fused);
  EXPECT_THAT(to_vector(second.right), Each(3));
}

}  // namespace

}  // namespace Seira::Test
