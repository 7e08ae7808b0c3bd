// SPDX-License-Identifier: Apache-2.0
// Scans, wavefronts and solvers give the same bits as stages and as launches.

#include <Seira.hpp>

#include "program/support.hpp"
#include "sparse/support.hpp"
#include "support/tools.hpp"

namespace Seira::Test {

SEIRA_SUITE(AsStages);

struct Halve {
  KOKKOS_FUNCTION double operator()(double value) const { return value / 2; }
};

struct AboveOne {
  KOKKOS_FUNCTION bool operator()(double value) const { return value > 1; }
};

SEIRA_TEST(AsStages, ViewScansAndCopyIf) {
  const auto instance = busy_instance<Exec>();
  for (const int size : {0, 1, 5000, 300'000}) {
    const auto in = to_view<Exec, double>("in", Perf::right_hand_side(size));
    const Vector<Exec, double> launched("launched", size);
    const Vector<Exec, double> staged("staged", size);
    const Kokkos::View<std::int64_t, typename Exec::memory_space> count("count");
    const auto expect_same = [&](const auto& stage) {
      for (const RunOptions& way : all_ways) {
        Kokkos::deep_copy(staged, 0);
        run(instance, "scan", stage, way);
        instance.fence();
        EXPECT_TRUE(same(to_vector(staged), to_vector(launched))) << size << ", " << name_of(way);
      }
    };
    const std::int64_t kept = Seira::copy_if(instance, in, launched, AboveOne());
    Kokkos::deep_copy(count, -1);
    expect_same(copy_if_stage("copy", in, staged, AboveOne(), count));
    EXPECT_EQ(value_of(count), kept);
    Seira::inclusive_scan(instance, in, launched);
    expect_same(inclusive_scan_stage("scan", in, staged));
    Seira::transform_exclusive_scan(instance, in, launched, 3.0, Plus(), Halve());
    expect_same(transform_exclusive_scan_stage("scan", in, staged, 3.0, Plus(), Halve()));
  }
}

SEIRA_TEST(AsStages, BadScansAreRefusedWhenTheStageIsMade) {
  const Vector<Exec, double> v("v", 10);
  const auto part = [&](int begin, int end) { return Kokkos::subview(v, std::pair(begin, end)); };
  const Kokkos::View<std::int64_t, typename Exec::memory_space> count("count");
  EXPECT_THAT(error_of([&] { (void)exclusive_scan_stage("s", v, part(0, 5), 0.0); }),
              AllOf(HasSubstr("exclusive_scan_stage"), HasSubstr("has 10 elements")));
  EXPECT_THAT(error_of([&] {
                (void)transform_inclusive_scan_stage("s", part(0, 5), part(1, 6), Plus(), Halve());
              }),
              HasSubstr("overlaps"));
  EXPECT_THAT(error_of([&] { (void)copy_if_stage("s", v, v, AboveOne(), count); }),
              HasSubstr("overlaps"));
  EXPECT_THAT(error_of([&] { (void)scan_stage("s", -1, Halve()); }), HasSubstr("negative"));
  EXPECT_THAT(error_of([&] { (void)scan_stage("s", 1, Halve(), decltype(count)()); }),
              HasSubstr("without memory"));
}

template <class Exec>
struct Offsets {
  Vector<Exec, int> out;

  KOKKOS_FUNCTION void operator()(std::int64_t i, int& sum, bool final) const {
    if (final) out(i) = sum;
    sum += 2;
  }
};

SEIRA_TEST(AsStages, FunctorScansOverARangeAndOverACountInAView) {
  using Cell = Kokkos::View<int, typename Exec::memory_space>;
  const auto instance = busy_instance<Exec>();
  const Offsets<Exec> offsets{Vector<Exec, int>("out", 100'000)};
  const Cell count("count");
  const Cell total("total");
  run(instance, "range", scan_stage("offsets", Kokkos::RangePolicy<Exec>(10, 20), offsets));
  instance.fence();
  EXPECT_EQ(to_vector(offsets.out)[19], 18);

  const auto counted = [&](int size, const RunOptions& way) {
    Kokkos::deep_copy(count, size);
    Kokkos::deep_copy(offsets.out, -1);
    run(instance, "counted", scan_stage("offsets", count, offsets, total), way);
    instance.fence();
  };
  for (const RunOptions& way : {fused, separate}) {
    for (const int size : {99'999, 0, 1}) {
      counted(size, way);
      std::vector<int> expected(100'000, -1);
      for (int i = 0; i < size; ++i) expected[i] = 2 * i;
      EXPECT_TRUE(same(to_vector(offsets.out), expected));
      EXPECT_EQ(value_of(total), 2 * size);
    }
    EXPECT_THAT(error_of([&] { counted(-2, way); }), HasSubstr("count of \"offsets\" is -2"));
  }
}

template <class Exec>
struct Paths {
  Kokkos::View<unsigned***, typename Exec::memory_space> counts{"counts", 21, 9, 30};

  KOKKOS_FUNCTION void operator()(std::int64_t i, std::int64_t j, std::int64_t k) const {
    counts(i, j, k) += 1 + (i > 0 ? counts(i - 1, j, k) : 0) + (j < 8 ? counts(i, j + 1, k) : 0) +
                       (k > 0 ? counts(i, j, k - 1) : 0);
  }
};

template <class Exec>
struct PathsByTiles {
  Paths<Exec> cell;

  KOKKOS_FUNCTION void operator()(const OrderedMember<Exec>& team, const Tile<3>& tile) const {
    tile.for_each_cell(team, cell);
  }
};

SEIRA_TEST(AsStages, WavefrontsOfCellsAndOfTiles) {
  const auto instance = busy_instance<Exec>();
  const Extents<3> grid{21, 9, 30};
  const WavefrontOptions options{.reversed = {false, true, false}, .subteams_allowed = true};
  const Paths<Exec> launched;
  for (int trip = 0; trip < 4; ++trip)
    wavefront(instance, "paths", grid, {4, 4, 4}, launched, options);
  for (const RunOptions& way : all_ways) {
    const Paths<Exec> staged;
    const auto both =
        sequence(wavefront_stage("cells", grid, Kokkos::AUTO, staged, options),
                 wavefront_stage("none", {21, 0, 30}, {4, 4, 4}, staged),
                 wavefront_stage("tiles", grid, {3, 5, 7}, PathsByTiles<Exec>{staged}, options));
    EXPECT_THAT(observe([&] { run(instance, "both", repeat(2, both), way); }).kernels,
                testing::SizeIs(way.mode == RunMode::Fused ? 1 : 4));
    instance.fence();
    EXPECT_TRUE(same(to_vector(staged.counts), to_vector(launched.counts))) << name_of(way);
  }
  EXPECT_THAT(
      error_of([&] { run(instance, "", wavefront_stage("bad", grid, {0, 1, 1}, launched)); }),
      AllOf(HasSubstr("bad"), HasSubstr("tile size 0")));
}

template <class Exec>
using Columns = Kokkos::View<double**, Kokkos::LayoutLeft, typename Exec::memory_space>;

// More columns than one launch takes, and on a GPU both sizes of tile.
SEIRA_TEST(AsStages, SolvesFactorsAndSweeps) {
  const auto instance = busy_instance<Exec>();
  for (const auto& [matrix, columns] :
       {std::pair(random_matrix(300, 20, 1), 70), std::pair(Perf::grid_matrix(7, 40), 1),
        std::pair(Csr(), 2)}) {
    const DeviceCsr<Exec> a(matrix);
    const TriangularSolver upper(instance, a.row_map, a.entries, a.values, Triangle::Upper);
    const Ilu0 ilu(instance, a.row_map, a.entries, a.values);
    const GaussSeidel smoother(instance, a.row_map, a.entries, a.values);
    const SweepOptions sweeps{.direction = Sweep::Symmetric, .sweeps = 2, .omega = 1.25};
    const auto numbers = to_view<Exec, double>("b", Perf::right_hand_side(matrix.rows() * columns));
    const Columns<Exec> b(numbers.data(), matrix.rows(), columns);
    for (const Transpose transpose : {Transpose::Yes, Transpose::No}) {
      const Columns<Exec> launched("launched", matrix.rows(), columns);
      std::vector<Columns<Exec>> answers;
      for (const RunOptions& way : {fused_ways[0], fused_ways[1], fused, separate}) {
        const Columns<Exec> x = answers.emplace_back("x", matrix.rows(), columns);
        run(instance, "all",
            repeat(2,
                   sequence(smoother.sweep_stage(b, x, sweeps), upper.solve_stage(x, x, transpose),
                            ilu.apply_stage(x, x, transpose))),
            way);
      }
      for (int trip = 0; trip < 2; ++trip) {
        smoother.sweep(instance, b, launched, sweeps);
        upper.solve(instance, launched, launched, transpose);
        ilu.apply(instance, launched, launched, transpose);
      }
      instance.fence();
      for (const auto& x : answers) EXPECT_TRUE(same(to_vector(x), to_vector(launched)));
    }
  }
}

SEIRA_TEST(AsStages, AStageOutlivesItsSolverAndTakesTheValuesOfItsRun) {
  const auto instance = busy_instance<Exec>();
  const DeviceCsr<Exec> a(from_rows({{{0, 2}}, {{0, 2}, {1, 2}}}));
  const Vector<Exec, double> x("x", 2);
  const auto stage = [&] {
    TriangularSolver solver(instance, a.row_map, a.entries, a.values, Triangle::Lower);
    EXPECT_THAT(error_of([&] { (void)solver.solve_stage(a.values, x); }),
                AllOf(HasSubstr("solve_stage"), HasSubstr("b has 3 elements")));
    auto made = solver.solve_stage(to_view<Exec, double>("b", std::vector{4, 12}), x);
    solver.update_values(instance, to_view<Exec, double>("values", std::vector{4, 4, 4}));
    return made;
  }();
  run(make_instance<Exec>("other"), "solve", stage);
  fence();
  EXPECT_THAT(to_vector(x), ElementsAre(1, 2));
}

}  // namespace Seira::Test
