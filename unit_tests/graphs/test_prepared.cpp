// SPDX-License-Identifier: Apache-2.0
// Prepared programs, and foreign code as a stage.

#include <Seira.hpp>

#include "instance/support.hpp"
#include "program/support.hpp"
#include "sparse/support.hpp"

namespace Seira::Test {

SEIRA_SUITE(PreparedRuns);

/// Appends a digit to the number in each element, so the number tells the order of the stages.
template <class Exec>
struct Append {
  Vector<Exec, std::int64_t> v;
  int digit;

  KOKKOS_FUNCTION void operator()(int i) const { v(i) = 10 * v(i) + digit; }
};

template <class Exec>
struct Below {
  Vector<Exec, std::int64_t> v;
  std::int64_t limit;

  KOKKOS_FUNCTION bool operator()() const { return v(0) < limit; }
};

template <class Exec>
struct Digits {
  static constexpr int size = 700;
  Instance<Exec> a = busy_instance<Exec>();
  Vector<Exec, std::int64_t> v = make_view<std::int64_t*>(a, "digits", size);
  std::shared_ptr<int> calls = std::make_shared<int>();

  [[nodiscard]] auto own(int digit) const { return stage("own", size, Append<Exec>{v, digit}); }
  [[nodiscard]] auto foreign(int digit) const {
    return submit_stage(
        "foreign", [append = Append<Exec>{v, digit}, count = calls](const Exec& exec) {
          ++*count;
          Kokkos::parallel_for("append", Kokkos::RangePolicy(exec, 0, size), append);
        });
  }
  [[nodiscard]] auto below(std::int64_t limit) const { return Below<Exec>{v, limit}; }

  /// The number so far, or -1 if the elements differ. It then starts again.
  [[nodiscard]] std::int64_t take() const {
    const auto all = read(a, v);
    Seira::deep_copy(a, v, 0);
    return std::ranges::count(all, all[0]) == size ? all[0] : -1;
  }
};

SEIRA_TEST(PreparedRuns, ForeignStagesKeepTheirPlaceInEveryShape) {
  const Digits<Exec> d;
  const auto program = sequence(
      sequence(d.own(1), d.foreign(2), d.own(3)), d.own(4),
      while_(d.below(10'000'000),
             sequence(d.own(5), if_(d.below(100'000), d.foreign(6), sequence(d.own(7), d.own(8))))),
      repeat(2, sequence(d.own(9), d.foreign(0))),
      sequence(std::vector{d.foreign(1), d.foreign(2)}),
      concurrent(d.foreign(3), stage("nothing", 0, Append<Exec>{d.v, 0})));
  constexpr std::int64_t expected = 1234'56'578'9090'12'3;
  for (const RunOptions& way : {RunOptions{}, separate, by_host}) {
    run(d.a, "shapes", program, way);
    EXPECT_EQ(d.take(), expected) << name_of(way);
    *d.calls = 0;
    const Prepared prepared = prepare(d.a, "shapes", program, way);
    EXPECT_EQ(d.take(), 0);
    for (int round = 0; round < 3; ++round) {
      prepared.run();
      EXPECT_EQ(d.take(), expected) << name_of(way);
    }
    const bool as_graph = Impl::has_graphs<Exec> && way.mode != RunMode::HostDriven;
    EXPECT_EQ(prepared.mode(), as_graph ? RunMode::Separate : RunMode::HostDriven);
    EXPECT_EQ(*d.calls, as_graph ? 6 : 3 * 7);
  }
  EXPECT_THAT(error_of([&] { run(d.a, "shapes", program, fused); }),
              HasSubstr("stage \"foreign\" is a submit_stage"));
}

SEIRA_TEST(PreparedRuns, StagesBetweenForeignOnesShareAKernel) {
  const Digits<Exec> d;
  const auto program = sequence(d.own(1), sequence(d.own(2), d.foreign(3), d.own(4)), d.own(5),
                                d.own(6), d.foreign(7));
  EXPECT_THAT(observe([&] { run(d.a, "run", program); }).kernels,
              ElementsAre("run", "append", "run", "append"));
  EXPECT_EQ(d.take(), 1234567);
}

SEIRA_TEST(PreparedRuns, OutliveTheirHandlesAndRunFromAnyThreadWithoutAllocating) {
  for (const RunOptions& way : {fused, separate, by_host}) {
    std::optional<Digits<Exec>> d(std::in_place);
    const Prepared prepared =
        prepare(d->a, "ones", sequence(std::vector{d->own(1), d->own(2)}), way);
    const auto v = d->v;
    const Impl::Place place = Impl::working_place(Impl::queue_of(d->a).stream());
    d.reset();
    prepared.run();
    const std::uint64_t allocations = Impl::pool_counts(place).allocations;
    on_threads(3, [&](int) { prepared.run(); });
    EXPECT_EQ(Impl::pool_counts(place).allocations, allocations);
    fence();
    EXPECT_THAT(to_vector(v), Each(12121212));
  }
  EXPECT_THAT(error_of([] { Prepared().run(); }), HasSubstr("it is empty"));
}

SEIRA_TEST(PreparedRuns, AFailedRunLeavesTheNextOneSound) {
  const Digits<Exec> d;
  const auto loop = while_(d.below(1000), sequence(d.own(0), d.own(0))).with_trip_limit(5, "zeros");
  for (const RunOptions& way : {fused, separate, by_host}) {
    const Prepared prepared = prepare(d.a, "fails", loop, way);
    for (int round = 0; round < 2; ++round) {
      EXPECT_THAT(error_of([&] {
                    prepared.run();
                    d.a.fence();
                  }),
                  HasSubstr("loop \"zeros\" would pass"));
      Seira::deep_copy(d.a, d.v, 3);
      prepared.run();
      EXPECT_EQ(d.take(), 30000) << name_of(way);
    }
  }
}

SEIRA_TEST(PreparedRuns, TakeASolversNewValues) {
  const auto a = busy_instance<Exec>();
  const DeviceCsr<Exec> matrix(from_rows({{{0, 2}}, {{0, 1}, {1, 4}}}));
  const auto b = to_view<Exec, double>("b", std::vector{4, 10});
  const auto x = make_view<double*>(a, "x", 2);
  for (const RunOptions& way : {fused, separate}) {
    TriangularSolver solver(a, matrix.row_map, matrix.entries, matrix.values, Triangle::Lower);
    const Prepared prepared = prepare(
        a, "solve", sequence(solver.solve_stage(b, x), inclusive_scan_stage("sum", x, x)), way);
    prepared.run();
    EXPECT_THAT(read(a, x), ElementsAre(2, 4));
    solver.update_values(a, to_view<Exec, double>("values", std::vector{1, 2, 2}));
    prepared.run();
    EXPECT_THAT(read(a, x), ElementsAre(4, 5));
  }
}

SEIRA_TEST(PreparedRuns, ForeignWorkCanUseASolverOfItsProgram) {
  const auto a = busy_instance<Exec>();
  const DeviceCsr<Exec> matrix(from_rows({{{0, 2}}}));
  const TriangularSolver solver(a, matrix.row_map, matrix.entries, matrix.values, Triangle::Lower);
  const auto x = to_view<Exec, double>("x", std::vector{64});
  const auto foreign =
      submit_stage("solve", [=](const Exec& exec) { solver.solve(Instance<Exec>(exec), x, x); });
  const Prepared prepared = prepare(a, "twice", sequence(solver.solve_stage(x, x), foreign));
  for (const double expected : {16, 4}) {
    prepared.run();
    EXPECT_THAT(read(a, x), ElementsAre(expected));
  }
}

SEIRA_TEST(PreparedRuns, AnExceptionOfForeignWorkPassesThrough) {
  const Digits<Exec> d;
  const auto throws =
      submit_stage("throws", [](const Exec& /*exec*/) { throw std::range_error("no"); });
  EXPECT_THROW(run(d.a, "run", if_(d.below(1), throws)), std::range_error);
  run(d.a, "run", if_(d.below(1), d.foreign(4)));
  EXPECT_EQ(d.take(), 4);
}

}  // namespace Seira::Test
