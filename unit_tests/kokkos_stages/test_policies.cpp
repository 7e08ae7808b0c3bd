// SPDX-License-Identifier: Apache-2.0

// `stage` over Kokkos's policies, against Kokkos's own launches of the same functors.

#include <random>

#include "kokkos_stages/support.hpp"

namespace Seira::Test {

namespace {

struct Marked {};

/// Adds a hash of its arguments, in their order, to a cell that the hash picks.
struct Record {
  Words cells{"cells", 251};

  template <std::integral... Index>
  KOKKOS_FUNCTION void operator()(Index... index) const {
    std::uint64_t hash = 1;
    ((hash = hash * 1'000'003 + static_cast<std::uint64_t>(index)), ...);
    Kokkos::atomic_add(&cells(hash % 251), static_cast<unsigned>(hash ^ hash >> 32));
  }
  template <std::integral... Index>
  KOKKOS_FUNCTION void operator()(Marked /*tag*/, Index... index) const {
    (*this)(77, index...);
  }
};

/// Records the team's shape, and what nested patterns compute through both levels of scratch.
struct RecordTeam {
  static constexpr int length = 70;
  using Scratch = Kokkos::View<int*, Exec::scratch_memory_space, Kokkos::MemoryUnmanaged>;

  Record record = {};
  bool sized = true;

  [[nodiscard]] std::size_t team_shmem_size(int /*team_size*/) const {
    return Scratch::shmem_size(length);
  }

  KOKKOS_FUNCTION void operator()(Marked /*tag*/, const Team& team) const {
    const Scratch near(team.team_scratch(0), int{length});
    const Scratch far(team.thread_scratch(1), 1);
    Kokkos::parallel_for(Kokkos::TeamVectorRange(team, int{length}),
                         [&](int k) { near(k) = k * team.league_rank(); });
    Kokkos::single(Kokkos::PerThread(team), [&] { far(0) = team.team_rank(); });
    team.team_barrier();
    int sum = 0;
    Kokkos::parallel_reduce(
        Kokkos::TeamThreadRange(team, int{length}),
        [&](int k, int& part) {
          int inner = 0;
          Kokkos::parallel_reduce(
              Kokkos::ThreadVectorRange(team, k), [&](int j, int& own) { own += near(j); }, inner);
          part += inner + far(0) - team.team_rank();
        },
        sum);
    Kokkos::single(Kokkos::PerTeam(team),
                   [&] { record(team.league_rank(), team.league_size(), sum); });
    if (sized) record(team.team_rank(), team.team_size());
  }
};

template <class Policy>
void expect_same_as_launch(const Policy& policy) {
  const auto instance = busy_instance<Exec>();
  const Record plain;
  Kokkos::parallel_for("plain", policy, plain);
  for (const RunOptions& way : all_ways) {
    const Record staged;
    run(instance, "one", stage("staged", policy, staged), way);
    EXPECT_TRUE(same(to_vector(staged.cells), to_vector(plain.cells))) << name_of(way);
  }
}

TEST(Policies, CountsAndRanges) {
  using Long = Kokkos::RangePolicy<Exec, Marked, Kokkos::IndexType<std::int64_t>,
                                   Kokkos::LaunchBounds<96, 2>>;
  using Short =
      Kokkos::RangePolicy<Exec, Kokkos::IndexType<int>, Kokkos::Schedule<Kokkos::Dynamic>>;
  constexpr std::int64_t far = std::int64_t{1} << 40;
  constexpr int last = std::numeric_limits<int>::max();
  for (const int size : {0, 1, 255, 257, 300'000}) {
    expect_same_as_launch(size);
    expect_same_as_launch(Long(far, far + size));
    expect_same_as_launch(Short(-size / 2, size));
  }

  // Kokkos's own loop overflows here.
  const Record top;
  const Record expected;
  run(busy_instance<Exec>(), "top", stage("top", Short(last - 1000, last), top));
  Kokkos::parallel_for(
      Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>>(last - 1000, last), expected);
  EXPECT_TRUE(same(to_vector(top.cells), to_vector(expected.cells)));

  EXPECT_THAT(error_of([&] { (void)stage("s", -1, top); }), HasSubstr("the count is -1"));
  EXPECT_THAT(error_of([&] { (void)stage("s", Long(0, far << 20), top); }),
              HasSubstr("more than 2^52"));
}

TEST(Policies, BoxesWithLowerBoundsAndTiles) {
  using Kokkos::Iterate;
  using Plane = Kokkos::MDRangePolicy<Exec, Kokkos::Rank<2, Iterate::Left, Iterate::Left>, Marked,
                                      Kokkos::IndexType<int>>;
  using Solid = Kokkos::MDRangePolicy<Exec, Kokkos::Rank<3, Iterate::Right, Iterate::Right>,
                                      Kokkos::IndexType<std::int64_t>>;
  expect_same_as_launch(Plane({-3, 5}, {700, 41}));
  expect_same_as_launch(Plane({1, 1}, {38, 101}, {16, 7}));
  expect_same_as_launch(Plane({4, 0}, {4, 9}));
  expect_same_as_launch(Solid({0, 0, 0}, {1, 1, 1}));
  expect_same_as_launch(Solid({1, -2, 3}, {18, 19, 40}));
  expect_same_as_launch(Solid({1, 2, 3}, {9, 30, 33}, {3, 4, 32}));
}

TEST(Policies, DivisionByMultiplication) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 20000; ++i) {
    const std::uint64_t divisor = 1 + (random() >> (2 + random() % 62));
    const std::uint64_t whole = random() >> (1 + random() % 63);
    std::uint64_t quotient = whole;
    ASSERT_EQ(Impl::Divisor(divisor).take(quotient), whole % divisor);
    ASSERT_EQ(quotient, whole / divisor);
    const auto short_divisor = static_cast<std::uint32_t>(1 + divisor % 0x7FFFFFFF);
    const auto short_whole = static_cast<std::uint32_t>(whole % 0x80000000);
    std::uint32_t short_quotient = short_whole;
    ASSERT_EQ(Impl::Divisor(short_divisor).take(short_quotient), short_whole % short_divisor);
    ASSERT_EQ(short_quotient, short_whole / short_divisor);
  }
}

using MarkedTeams = Kokkos::TeamPolicy<Exec, Marked>;

MarkedTeams with_scratch(MarkedTeams policy) {
  return policy.set_scratch_size(1, Kokkos::PerThread(RecordTeam::Scratch::shmem_size(1)));
}

TEST(Policies, TeamsHaveTheShapeThatTheyName) {
  const auto instance = busy_instance<Exec>();
  const Exec exec = instance.exec();
  const int lanes = on_gpu<Exec> ? 8 : 1;
  for (const MarkedTeams& policy :
       {MarkedTeams(exec, 4, team_of<Exec>(2)), MarkedTeams(exec, 900, team_of<Exec>(16), lanes),
        MarkedTeams(exec, 33, 1, lanes), MarkedTeams(exec, 50, Kokkos::AUTO, lanes),
        MarkedTeams(exec, 0, 1)}) {
    const bool sized = !policy.impl_auto_team_size();
    const RecordTeam plain{{}, sized};
    Kokkos::parallel_for("plain", with_scratch(policy), plain);
    for (const RunOptions& way : free_ways) {
      const RecordTeam staged{{}, sized};
      const Add add{Words("words", 1000)};
      run(instance, "teams",
          sequence(stage("add", 1000, add), team_stage("staged", with_scratch(policy), staged)),
          way);
      EXPECT_TRUE(same(to_vector(staged.record.cells), to_vector(plain.record.cells)))
          << policy.league_size() << " teams, " << name_of(way);
      EXPECT_THAT(to_vector(add.words), Each(1));
    }
  }
}

TEST(Policies, AShapeThatCannotBeHonouredIsRefusedBeforeAnythingRuns) {
  const auto instance = busy_instance<Exec>(2);
  const Add add{Words("words", 10)};
  const auto program = [&](const MarkedTeams& policy) {
    return sequence(stage("add", 10, add), team_stage("named", with_scratch(policy), RecordTeam()));
  };
  const auto wide = busy_instance<Exec>(4);
  if (team_of<Exec>(2) == 2) {
    const auto odd = program(MarkedTeams(wide.exec(), 4, 2));
    EXPECT_EQ(run_mode(instance, odd), RunMode::Separate);
    EXPECT_THAT(outcome_of(instance, odd, fused),
                AllOf(HasSubstr("cannot be one kernel"), HasSubstr("\"named\"")));
  }
  if (!on_gpu<Exec> && team_of<Exec>(2) == 2) {
    EXPECT_THAT(outcome_of(instance, program(MarkedTeams(wide.exec(), 4, 4)), {}),
                AllOf(HasSubstr("named"), HasSubstr("the team size is 4, but at most 2")));
  }
  EXPECT_THAT(
      outcome_of(instance, program(MarkedTeams(4, 1).set_scratch_size(0, Kokkos::PerTeam(1 << 24))),
                 {}),
      AllOf(HasSubstr("named"), HasSubstr("level-0 scratch")));
  EXPECT_THAT(to_vector(add.words), Each(0));
}

struct Square {
  Cell<int> cell;

  KOKKOS_FUNCTION void operator()() const { cell() *= cell(); }
};

TEST(Policies, SinglesAndCopies) {
  const auto instance = busy_instance<Exec>();
  const auto from = to_view<Exec, int>("from", counting(60, 0));
  const Kokkos::View<int**, Kokkos::LayoutRight, Memory> rows(from.data(), 6, 10);
  for (const RunOptions& way : {fused, separate}) {
    const Kokkos::View<int**, Kokkos::LayoutLeft, Memory> columns("columns", 6, 10);
    const Cell<int> cell("cell");
    run(instance, "copies",
        sequence(copy_stage("turn", columns, rows),
                 copy_stage("fill", Kokkos::subview(columns, 2, Kokkos::ALL), -1),
                 copy_stage("three", cell, 3), single_stage("square", Square{cell})),
        way);
    std::vector<int> expected(60);
    for (int i = 0; i < 60; ++i) expected[i] = i % 6 == 2 ? -1 : i % 6 * 10 + i / 6;
    EXPECT_TRUE(same(to_vector(columns), expected));
    EXPECT_EQ(value_of(cell), 9);
  }
  EXPECT_THAT(error_of([&] { (void)copy_stage("c", Vector<Exec, int>("short", 5), from); }),
              HasSubstr("the extents differ"));
}

}  // namespace

}  // namespace Seira::Test
