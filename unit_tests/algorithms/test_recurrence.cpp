// SPDX-License-Identifier: Apache-2.0
#include <random>

#include "algorithms/recurrences.hpp"
#include "ordered/support.hpp"

namespace Seira::Test {

SEIRA_SUITE(Recurrences);

using Plane = DigestedBoxes<2, Digest<unsigned, 3>>;
using Solid = DigestedBoxes<3, Digest<std::uint64_t, 1>>;
using Bundled = DigestedBoxes<3, Digest<unsigned, 3>, true>;

SEIRA_TEST(Recurrences, RaggedAndEmptyBoxesFromEveryCorner) {
  const auto a = busy_instance<Exec>();
  const Plane plane(
      from_corners<2>({{1301, 77}, {3, 400}, {256, 64}, {1, 1}, {0, 9}, {9, 0}, {130, 1}}, 4));
  const Solid solid(
      from_corners<3>({{19, 45, 37}, {33, 2, 70}, {32, 32, 8}, {1, 1, 1}, {5, 0, 5}}, 8));
  const Bundled bundled(
      from_corners<3>({{9, 19, 37}, {30, 2, 3}, {4, 40, 16}, {1, 1, 1}, {5, 0, 5}}, 70));
  for (const int teams : {1, 2, 1 << 30}) {
    bundled.expect_by_launch(a, teams);
    plane.expect_by_launch(a, teams);
    solid.expect_by_launch(a, teams);
  }
}

/// A GPU gives a lane half as many rows of the long box as of the tall one. The last boxes have
/// more tiles along one axis than along the other, so that their diagonals differ in length.
SEIRA_TEST(Recurrences, TallLongAndOblongBoxes) {
  const auto a = busy_instance<Exec>();
  Plane(from_corners<2>({{1703, 70}}, 4)).expect_by_launch(a);
  Plane(from_corners<2>({{803, 170}}, 4)).expect_by_launch(a);
  Solid(from_corners<3>({{70, 35, 5}, {35, 100, 3}}, 2)).expect_by_launch(a, 1);
}

SEIRA_TEST(Recurrences, RandomBatchesOfSmallAndLargeValues) {
  const auto a = busy_instance<Exec>();
  std::minstd_rand random(5);
  const auto below = [&](unsigned end) { return static_cast<int>(random() % end); };
  // One box and a few equal ones travel with the kernel, and others are copied to the device.
  for (const auto& [kinds, corners] : {std::pair{1, 1}, {1, 8}, {1, 9}, {12, 1}, {0, 1}}) {
    std::vector<std::array<int, 2>> planes(kinds);
    std::vector<std::array<int, 3>> solids(kinds);
    std::ranges::generate(planes, [&] { return std::array{below(700), below(150)}; });
    std::ranges::generate(solids, [&] { return std::array{below(40), below(40), below(40)}; });
    DigestedBoxes<2, Digest<std::uint64_t, 4>>(from_corners<2>(planes, corners))
        .expect_by_launch(a);
    DigestedBoxes<2, Digest<std::uint8_t, 3>>(from_corners<2>(planes, corners)).expect_by_launch(a);
    DigestedBoxes<3, Digest<std::uint64_t, 4>>(from_corners<3>(solids, corners))
        .expect_by_launch(a);
    DigestedBoxes<3, Digest<unsigned, 32>>(from_corners<3>(solids, corners)).expect_by_launch(a);
  }
}

/// Runs of one length travel with the kernel, even if the last is short. Other runs are copied.
SEIRA_TEST(Recurrences, EqualBoxesWhoseCornersComeInRuns) {
  const auto a = busy_instance<Exec>();
  const auto octants = from_corners<3>({{9, 17, 5}}, 8);
  for (const auto& [count, run] : {std::pair{72, 9}, {21, 3}, {20, 3}, {20, 5}, {16, 8}}) {
    std::vector<SweepBox<3>> boxes(count, octants.front());
    for (int box = 0; box < count; ++box) boxes[box] = octants[7 - box / run];
    Solid(boxes).expect_by_launch(a);
    Bundled(boxes).expect_by_launch(a);
  }
}

/// Each value is its cell's distance from the corner, if all three neighbours have theirs.
struct Diagonals {
  [[nodiscard]] KOKKOS_FUNCTION int boundary(SweepCell cell) const {
    return 775 - cell.i + cell.j + 1;
  }
  KOKKOS_FUNCTION int operator()(SweepCell /*cell*/, int up, int left, int diagonal) const {
    return up + left - diagonal;
  }
  KOKKOS_FUNCTION void reduce(SweepCell /*cell*/, int value, double& sum) const { sum += value; }
};

/// A GPU cuts these along their length too.
SEIRA_TEST(Recurrences, MoreLongBoxesThanTeams) {
  if (!on_gpu<Exec>) GTEST_SKIP() << "needs a GPU";
  const std::vector boxes(200, SweepBox<2>{{775, 4500}, {true, false}});
  const Vector<Exec, double> sums("sums", boxes.size());
  const auto a = busy_instance<Exec>();
  recurrence(a, "long", boxes, Diagonals(), sums);
  a.fence();
  EXPECT_THAT(to_vector(sums), Each(775.0 * 4500 * (776 + 4501) / 2.0));
}

SEIRA_TEST(Recurrences, AStageInALoopEqualsItsLaunches) {
  const auto a = busy_instance<Exec>();
  for (const RunMode mode : {RunMode::Fused, RunMode::Separate}) {
    Plane(from_corners<2>({{1030, 90}, {70, 300}}, 2)).expect_as_stage(a, {.mode = mode});
    Solid(from_corners<3>({{35, 35, 20}}, 8)).expect_as_stage(a, {.mode = mode});
    Bundled(from_corners<3>({{9, 9, 20}}, 33)).expect_as_stage(a, {.mode = mode});
  }
}

/// A Jacobi-like average, whose sums depend on their order. It has no diagonal and no store.
struct Averages {
  [[nodiscard]] KOKKOS_FUNCTION float boundary(SweepCell cell) const {
    return 0.37F * (cell.i + cell.j);
  }
  KOKKOS_FUNCTION float operator()(SweepCell /*cell*/, float up, float left) const {
    return (up + left) / 2;
  }
  KOKKOS_FUNCTION void reduce(SweepCell /*cell*/, float value, float& sum) const { sum += value; }
};

SEIRA_TEST(Recurrences, AReductionGivesTheSameBitsOnAnyNumberOfTeams) {
  const auto a = busy_instance<Exec>();
  const Vector<Exec, float> sums("sums", 4);
  const SweepBox<2> box{{3001, 500}};
  const Kokkos::Sum<float, typename Exec::memory_space> reducer(Kokkos::subview(sums, 3));
  for (const int n : {0, 1, 2})
    recurrence(a, "sum", box, Averages(), Kokkos::subview(sums, n), {.max_teams = 1 + 20 * n * n});
  recurrence(a, "reducer", box, Averages(), reducer);
  a.fence();
  const std::vector<float> got = to_vector(sums);
  EXPECT_THAT(got, Each(got.front()));

  std::vector<float> row(500);
  for (int j = 0; j < 500; ++j) row[j] = Averages().boundary({0, -1, j, 0});
  double expected = 0;
  for (int i = 0; i < 3001; ++i) {
    float left = Averages().boundary({0, i, -1, 0});
    for (float& up : row) expected += up = left = (up + left) / 2;
  }
  EXPECT_NEAR(got.front(), expected, 1e-5 * expected);
}

SEIRA_TEST(Recurrences, MemoryFollowsTheFaces) {
  const auto a = make_instance<Exec>("faces");
  const auto used = [] { return pool_stats<typename Exec::memory_space>().used_bytes; };
  const Kokkos::View<float, typename Exec::memory_space> sum("sum");
  recurrence(a, "small", SweepBox<2>{{1, 1}}, Averages(), sum);
  const std::size_t before = used();
  recurrence(a, "large", SweepBox<2>{{4000, 4000}}, Averages(), sum);
  EXPECT_LT(used(), before + 4000 * 64);
}

SEIRA_TEST(Recurrences, BadArgumentsAreErrors) {
  const auto a = make_instance<Exec>("errors");
  const Vector<Exec, float> two("two", 2);
  const auto error = [&](const std::vector<SweepBox<2>>& boxes, int teams = 1) {
    return error_of([&] { recurrence(a, "r", boxes, Averages(), two, {.max_teams = teams}); });
  };
  const SweepBox<2> good{{4, 4}};
  EXPECT_THAT(error({good, {{4, -1}}}), HasSubstr("axis 1 of box 1 the extent is -1"));
  EXPECT_THAT(error({{{(1 << 30) + 1, 4}}, good}), HasSubstr("from 0 to 2^30"));
  EXPECT_THAT(error({good, {Kokkos::AUTO}}), HasSubstr("cannot be Kokkos::AUTO"));
  EXPECT_THAT(error({good}), HasSubstr("1 boxes, but the result \"two\" has 2"));
  EXPECT_THAT(error({good, good}, 0), HasSubstr("team limit is 0"));
  float variable = 0;
  const Kokkos::Sum<float, typename Exec::memory_space> reducer(variable);
  EXPECT_THAT(error_of([&] { recurrence(a, "r", good, Averages(), reducer); }),
              HasSubstr("refers to a variable"));
  EXPECT_THAT(error_of([&] {
                recurrence(a, "r", good, Averages(),
                           Kokkos::View<float, typename Exec::memory_space>());
              }),
              HasSubstr("has not been allocated"));
  const std::vector huge{SweepBox<3>{{1 << 30, 1 << 30, 1}}};
  const Vector<Exec, std::uint64_t> one("one", 1);
  EXPECT_THAT(error_of([&] { recurrence(a, "r", huge, Digests<Digest<std::uint64_t, 1>>(), one); }),
              HasSubstr("too large"));
}

}  // namespace Seira::Test
