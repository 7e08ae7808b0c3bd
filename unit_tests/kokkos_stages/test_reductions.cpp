// SPDX-License-Identifier: Apache-2.0

// `reduce_stage` with each kind of result that `Kokkos::parallel_reduce` takes.

#include "kokkos_stages/support.hpp"

namespace Seira::Test {

namespace {

/// Runs a reduction in every way, and with each calls `check`.
template <class Reduction, class Check>
void in_all_ways(const Instance<Exec>& instance, const Reduction& reduction, const Check& check,
                 std::span<const RunOptions> ways = all_ways) {
  for (const RunOptions& way : ways) {
    SCOPED_TRACE(name_of(way));
    run(instance, "plain", reduction, way);
    check();
    run(instance, "by all", reduction.joined_by_all(), way);
    check();
  }
}

/// Takes a result, and spoils it for the next run.
template <class View>
auto take(const View& view) {
  auto values = to_vector(view);
  Kokkos::deep_copy(view, typename View::value_type());
  return values;
}

struct Largest {};

/// With the tag it has rules of its own. Without, it is a sum, whatever its `init(int)` is for.
struct Ruled {
  KOKKOS_FUNCTION void operator()(int i, int& sum) const { sum += i % 7; }
  void init(int /*steps*/) const { ADD_FAILURE() << "this is not the reduction's"; }

  KOKKOS_FUNCTION void operator()(Largest /*tag*/, int i, int& most) const {
    most = Kokkos::max(most, -5 - i);
  }
  KOKKOS_FUNCTION void init(Largest /*tag*/, int& most) const { most = -1'000'000; }
  KOKKOS_FUNCTION void join(Largest /*tag*/, int& to, const int& from) const {
    to = Kokkos::max(to, from);
  }
  KOKKOS_FUNCTION void final(Largest /*tag*/, int& most) const { most *= 2; }
};

TEST(Reductions, SumsAndAFunctorsOwnRules) {
  const auto instance = busy_instance<Exec>();
  const Cell<int> result("result");
  const Cell<int> count("count");
  for (const int size : {0, 1, 70, 700'000}) {
    Kokkos::deep_copy(count, size);
    in_all_ways(instance, reduce_stage("sum", count, Ruled(), result),
                [&] { EXPECT_THAT(take(result), ElementsAre(3 * (size / 7 * 7))); });
    in_all_ways(
        instance,
        reduce_stage("most", Kokkos::RangePolicy<Exec, Largest>(2, 2 + size), Ruled(), result),
        [&] { EXPECT_THAT(take(result), ElementsAre(size == 0 ? -2'000'000 : -14)); });
  }
}

/// Its rules have no tag, so the reduction that has one is a plain sum.
struct RuledWithoutTag {
  KOKKOS_FUNCTION void operator()(Largest /*tag*/, int /*i*/, int& sum) const { ++sum; }
  KOKKOS_FUNCTION void init(int& product) const { product = 1; }
  KOKKOS_FUNCTION void join(int& to, const int& from) const { to *= from; }
  KOKKOS_FUNCTION void final(int& product) const { product = -product; }
};

TEST(Reductions, RulesWithoutATagDoNotApplyUnderOne) {
  const Cell<int> result("result");
  run(busy_instance<Exec>(), "sum",
      reduce_stage("sum", Kokkos::RangePolicy<Exec, Largest>(0, 100), RuledWithoutTag(), result));
  EXPECT_EQ(value_of(result), 100);
}

struct Histogram {
  using value_type = int[];
  int value_count;

  KOKKOS_FUNCTION void operator()(int i, int* bins) const { bins[i % value_count] += 1; }
};

TEST(Reductions, ArraysThatFitFastScratchAndArraysThatDoNot) {
  const auto instance = busy_instance<Exec>();
  for (const int bins : {1, 5, 10'000}) {
    const Vector<Exec, int> result("bins", bins);
    in_all_ways(instance, reduce_stage("histogram", 30'000, Histogram{bins}, result),
                [&] { EXPECT_THAT(take(result), Each(30'000 / bins)); });
  }
  EXPECT_THAT(
      error_of([] { (void)reduce_stage("h", 1, Histogram{5}, Vector<Exec, int>("bins", 4)); }),
      HasSubstr("the result has 4 elements, but value_count is 5"));
}

/// Too large for shuffles, and with no result but what its `final` stores.
struct Moments {
  struct alignas(32) value_type {
    double sums[12];
  };
  Vector<Exec, double> out;

  KOKKOS_FUNCTION void operator()(int i, value_type& value) const { value.sums[i % 12] += i; }
  KOKKOS_FUNCTION void join(value_type& to, const value_type& from) const {
    for (int k = 0; k < 12; ++k) to.sums[k] += from.sums[k];
  }
  KOKKOS_FUNCTION void final(value_type& value) const {
    for (int k = 0; k < 12; ++k) out(k) = value.sums[k];
  }
};

TEST(Reductions, ALargeValueThatFinalStores) {
  const auto instance = busy_instance<Exec>();
  const Moments moments{Vector<Exec, double>("out", 12)};
  for (const RunOptions& way : all_ways) {
    run(instance, "moments", reduce_stage("moments", 12'000, moments), way);
    const auto sums = take(moments.out);
    for (int k = 0; k < 12; ++k) EXPECT_EQ(sums[k], 12 * 499'500 + 1000 * k) << name_of(way);
  }
}

using Lowest = Kokkos::MinLoc<int, int, Memory>;

struct Several {
  KOKKOS_FUNCTION void operator()(int i, int j, double& sum, Lowest::value_type& lowest,
                                  char& any) const {
    sum += i;
    const int height = (i - 17) * (i - 17) + (j - 4) * (j - 4) + 3;
    if (height < lowest.val) lowest = {height, 100 * i + j};
    any = static_cast<char>(any != 0 || j == 29);
  }
};

TEST(Reductions, SeveralResultsOverABox) {
  const auto instance = busy_instance<Exec>();
  const Cell<double> sum("sum");
  const Cell<Lowest::value_type> lowest("lowest");
  const Cell<char> any("any");
  const Kokkos::MDRangePolicy<Exec, Kokkos::Rank<2>> box({1, 0}, {101, 30});
  in_all_ways(
      instance,
      reduce_stage("several", box, Several(), sum, Lowest(lowest), Kokkos::LOr<char, Memory>(any)),
      [&] {
        EXPECT_THAT(take(sum), ElementsAre(30 * 5050));
        EXPECT_THAT(take(lowest), ElementsAre(testing::Field(&Lowest::value_type::loc, 1704)));
        EXPECT_THAT(take(any), ElementsAre(1));
      });
  double variable = 0;
  EXPECT_THAT(error_of([&] {
                (void)reduce_stage("r", box, Several(), Kokkos::Sum<double>(variable),
                                   Lowest(lowest), any);
              }),
              HasSubstr("not a variable"));
}

struct Weigh {
  KOKKOS_FUNCTION void operator()(std::int64_t i, std::int64_t j, std::int64_t& sum) const {
    sum += 2 * i + j;
  }
};

TEST(Reductions, ABoxOfMoreThanFourBillionPoints) {
  constexpr std::int64_t side = on_gpu<Exec> ? 70'001 : 701;
  using Box = Kokkos::MDRangePolicy<Exec, Kokkos::Rank<2>, Kokkos::IndexType<std::int64_t>>;
  const Cell<std::int64_t> sum("sum");
  for (const Box& box : {Box({0, 0}, {side, side}), Box({0, 0}, {side, side}, {32, 3})}) {
    run(busy_instance<Exec>(), "huge", reduce_stage("weigh", box, Weigh(), sum));
    EXPECT_THAT(take(sum), ElementsAre(3 * side * (side * (side - 1) / 2)));
  }
}

struct ByTeams {
  KOKKOS_FUNCTION void operator()(const Team& team, int& sum) const {
    // Every vector lane adds this, and Kokkos counts it once.
    sum += 1000;
    Kokkos::single(Kokkos::PerTeam(team), [&] { sum += team.league_rank(); });
  }
};

TEST(Reductions, TeamsOfAnyShapeCountEachThreadOnce) {
  const auto instance = busy_instance<Exec>();
  const Cell<int> result("result");
  const int lanes = on_gpu<Exec> ? 4 : 1;
  for (const int size : {1, team_of<Exec>(3), team_of<Exec>(8), team_of<Exec>(40)}) {
    const Teams policy(instance.exec(), 500, size, lanes);
    in_all_ways(
        instance, reduce_stage("teams", policy, ByTeams(), result),
        [&] { EXPECT_THAT(take(result), ElementsAre(500 * 1000 * size + 499 * 250)); }, free_ways);
    if (on_gpu<Exec> || size == 1) {
      EXPECT_EQ(outcome_of(instance, reduce_stage("teams", policy, ByTeams(), result), fused),
                no_error);
      EXPECT_THAT(take(result), ElementsAre(500 * 1000 * size + 499 * 250));
    }
  }
}

}  // namespace

}  // namespace Seira::Test
