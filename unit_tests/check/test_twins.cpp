// SPDX-License-Identifier: Apache-2.0
// Racy programs, each with its mended twin.
#include <Seira/sparse/ilu0.hpp>

#include "check/support.hpp"
#include "sparse/support.hpp"

namespace Seira::Test {

SEIRA_SUITE(Races);

template <class Exec>
void expect_twins(const std::string& report,
                  const std::function<void(Scene<Exec>&, bool)>& program) {
  // Again, with the instances and the memory that the first pair left behind.
  for (int run = 0; run < 2; ++run) {
    EXPECT_THAT(verdict_on<Exec>([&](Scene<Exec>& s) { program(s, false); }),
                HasSubstr("Seira: " + report));
    EXPECT_EQ(verdict_on<Exec>([&](Scene<Exec>& s) { program(s, true); }), no_report);
  }
}

/// The body has a `Scene` `s`, and is the twin if `mended`.
#define TWINS(Name, report)                                                     \
  template <class Exec>                                                         \
  void program_##Name(Scene<Exec>& s, bool mended);                             \
  SEIRA_TEST(Races, Name) { expect_twins<Exec>(report, program_##Name<Exec>); } \
  template <class Exec>                                                         \
  void program_##Name(Scene<Exec>& s, bool mended)

TWINS(ZeroHereIncrementThere, "possible race on View \"x\"") {
  Seira::deep_copy(s.a, s.x, 0);
  s.increment(mended ? s.a : s.b, s.x);
}

TWINS(APromisedViewOnAnotherInstance, "possibly broken promise on View \"x\"") {
  promise_local(s.a, s.x);
  s.set(s.a, s.x, 7);
  s.a.fence();
  s.consume(mended ? s.a : s.b, s.y, s.x);
}

TWINS(APromiseAfterAnotherInstancesUse, "broken promise on View \"x\"") {
  Seira::deep_copy(s.b, s.x, 1);
  if (mended) s.b.fence();
  promise_local(s.a, s.part(0, 1));
}

TWINS(MissingEvent, "possible race on View \"x\"") {
  s.set(s.a, s.x, 7);
  if (mended) s.b.wait(s.a.record());
  s.consume(s.b, s.y, s.x);
}

TWINS(EventRecordedTooEarly, "possible race on View \"x\"") {
  const Event early = s.a.record();
  s.set(s.a, s.x, 7);
  s.b.wait(mended ? s.a.record() : early);
  s.consume(s.b, s.y, s.x);
}

TWINS(WaitOnTheWrongSide, "race on View \"x\"") {
  Seira::deep_copy(s.a, s.x, 1);
  (mended ? s.b : s.a).wait((mended ? s.a : s.b).record());
  Seira::deep_copy(s.b, s.y, s.x);
}

TWINS(FenceOnTheWrongInstance, "possible race on View \"x\"") {
  s.set(s.a, s.x, 7);
  (mended ? s.a : s.b).fence();
  s.consume(s.b, s.y, s.x);
}

TWINS(ReductionReadTooSoon, "race on View \"total\"") {
  const auto total = make_view<int, typename Exec::device_type>("total");
  s.sum(s.a, s.x, total);
  int value = 0;
  Seira::deep_copy(mended ? s.a : s.b, value, total);
}

TWINS(AReductionReadsBesideItsResult, "possible race on View \"x\"") {
  Seira::deep_copy(s.a, s.part(0, 10), 1);
  s.sum(mended ? s.a : s.b, s.part(0, 10), Kokkos::subview(s.x, 50));
}

TWINS(OnlyAScalarResultIsAFence, "possible race on View \"x\"") {
  const auto total = make_view<int, typename Exec::device_type>("total");
  int value = 0;
  mended ? s.sum(s.a, s.x, Kokkos::Sum<int>(value)) : s.sum(s.a, s.x, total);
  Seira::deep_copy(s.b, s.x, 1);
}

TWINS(CopyToTheHostReadUnfenced, "race on View \"host\"") {
  const Kokkos::View<int*, Kokkos::HostSpace> host("host", s.size);
  Seira::deep_copy(s.a, host, s.x);
  if (mended) s.a.record().wait();
  host_access(host);
}

TWINS(HostOverwritesTheSourceOfACopy, "race on View \"source\"") {
  const auto source = make_view<int*, Kokkos::HostSpace>(s.a, "source", s.size);
  Seira::deep_copy(s.a, s.x, source);
  for (const Event copied = s.a.record(); mended && !copied.ready();) std::this_thread::yield();
  host_access(source, HostUse::Write);
}

TWINS(AStreamWaitIsNoHostWait, "race on View \"x\"") {
  Seira::deep_copy(s.a, s.x, 1);
  s.b.wait(s.a.record());
  if (mended) s.b.fence();
  host_access(s.x);
}

TWINS(WriteAfterRead, "possible race on View \"x\"") {
  s.consume(s.a, s.y, s.x);
  if (mended) Seira::fence();
  s.set(s.b, s.x, 3);
}

TWINS(NewViewUsedElsewhere, "possible race on View \"new\"") {
  const typename Scene<Exec>::View fresh = make_view<int*>(s.a, "new", 50);
  if (mended) s.b.wait(s.a.record());
  s.increment(s.b, fresh);
}

TWINS(ResizedViewUsedElsewhere, "race on View \"x\"") {
  Seira::resize(s.a, s.x, 2 * s.size);
  Seira::deep_copy(mended ? s.a : s.b, s.y, s.part(0, s.size));
}

TWINS(ABrokenChainOfThree, "possible race on View \"x\"") {
  const auto c = make_instance<Exec>("c");
  s.set(s.a, s.x, 1);
  if (mended) s.b.wait(s.a.record());
  c.wait(s.b.record());
  s.increment(c, s.x);
}

TWINS(AnInstanceDroppedWithItsWork, "possible race on View \"x\"") {
  Event done;
  {
    const auto gone = make_instance<Exec>("gone");
    s.set(gone, s.x, 1);
    done = gone.record();
  }
  const auto next = make_instance<Exec>("next");
  if (mended) next.wait(done);
  s.increment(next, s.x);
}

TWINS(PlainViewAndPlainFence, "possible race on View \"plain\"") {
  const typename Scene<Exec>::View plain("plain", 10);
  s.set(s.a, plain, 1);
  if (mended) s.a.exec().fence();
  s.increment(s.b, plain);
}

TWINS(PlainGlobalFenceTooEarly, "race on View \"x\"") {
  Kokkos::fence();
  Seira::deep_copy(s.a, s.x, 1);
  if (mended) Kokkos::fence();
  Seira::deep_copy(s.b, s.x, 2);
}

TWINS(RawPointerInAnOrderedKernel, "possible race on View \"x\"") {
  int* const data = s.x.data() + 5;
  parallel_for(
      s.a, "blocks", OrderedPolicy<Exec>(3, 1),
      KOKKOS_LAMBDA(const OrderedMember<Exec>& block) { data[block.index()] = 9; });
  Seira::deep_copy(mended ? s.a : s.b, s.y, s.x);
}

TWINS(DeclaredSubmit, "race on View \"x\"") {
  s.a.submit({"foreign", reads(s.y), writes(s.x)}, [](const Exec&) {});
  Seira::deep_copy(s.b, s.z, mended ? s.y : s.x);
}

struct Pointer {
  int* to;
};

TWINS(DeclaredPointerBehindAPointer, "race on View \"x\"") {
  const auto table = to_view<Exec, Pointer>("table", std::vector{Pointer{s.x.data()}});
  parallel_for(
      s.a, {"indirect", writes(std::span(s.x.data(), 4))}, 4,
      KOKKOS_LAMBDA(int i) { table(0).to[i] = 1; });
  Seira::deep_copy(s.b, s.part(mended ? 4 : 3, 9), 2);
}

TWINS(DeclaredSubranges, "race on View \"x\"") {
  const auto left = s.part(0, mended ? 100 : 101);
  const auto right = s.part(100, 200);
  s.increment(s.a, left, {"left", writes(left)});
  s.increment(s.b, right, {"right", writes(right)});
}

TWINS(AColumnAndARow, "race on View \"grid\"") {
  const auto grid = make_view<int**, typename Exec::device_type>("grid", 8, 8);
  Seira::deep_copy(s.a, Kokkos::subview(grid, Kokkos::ALL, 3), 1);
  Seira::deep_copy(s.b, Kokkos::subview(grid, 5, std::pair(0, mended ? 3 : 4)), 2);
}

TWINS(ScanOfUnfinishedInput, "race on View \"x\"") {
  Seira::deep_copy(s.a, s.x, 1);
  inclusive_scan(s.b, mended ? s.z : s.x, s.y);
}

TWINS(AProgramsStage, "possible race on View \"x\"") {
  const auto x = s.x;
  run(s.a, "program",
      stage(
          "stage", 4, 1, KOKKOS_LAMBDA(const StageMember<Exec>& block) { x(block.index()) = 5; }));
  if (mended) s.a.fence();
  host_access(s.x);
}

TWINS(ASolversAnswer, "race on View \"answer\"") {
  const DeviceCsr<Exec> matrix(Perf::grid_matrix(5, 4));
  const Vector<Exec, double> answer("answer", 16);
  const Vector<Exec, double> other("other", 16);
  const TriangularSolver solver(s.a, matrix.row_map, matrix.entries, matrix.values,
                                Triangle::Lower);
  solver.solve(s.a, answer, answer, Transpose::Yes);
  // A solver orders its own uses.
  mended ? solver.solve(s.b, answer, other) : Seira::deep_copy(s.b, other, answer);
}

TWINS(ThreadsOrderedWithoutAFence, "possible race on View \"x\"") {
  on_threads(1, [&](int) {
    s.set(s.a, s.x, 1);
    if (mended) s.a.fence();
  });
  s.increment(s.b, s.x);
}

SEIRA_TEST(Races, NoneAmongReadersEmptyViewsOrReusedBlocks) {
  EXPECT_EQ(verdict_on<Exec>([](Scene<Exec>& s) {
              s.consume(s.a, s.y, s.x);
              s.consume(s.b, s.z, s.x);
              host_access(s.x);
            }),
            no_report);
  EXPECT_EQ(verdict_on<Exec>([](Scene<Exec>& s) {
              s.set(s.a, s.x, 1);
              s.increment(s.b, s.part(7, 7));
              Seira::deep_copy(s.b, s.part(9, 9), 4);
              host_access(s.part(3, 3), HostUse::Write);
            }),
            no_report);
  EXPECT_EQ(verdict_on<Exec>([](Scene<Exec>& s) {
              for (int round = 0; round < 50; ++round) {
                const auto& on = round % 2 == 0 ? s.a : s.b;
                s.increment(on, make_view<int*>(on, "temporary", round % 5 * 100));
              }
            }),
            no_report);

  const Scene<Exec> s;
  const auto empty = s.part(7, 7);
  const auto y = s.y;
  const Vector<Exec, int> none("none", 0);
  const Kokkos::View<int**, typename Exec::device_type> flat("flat", 5, 0);
  s.set(s.a, s.x, 1);
  parallel_for(
      s.b, "beside an empty View", 1, KOKKOS_LAMBDA(int) {
        y(0) = empty.extent_int(0) + none.extent_int(0) + flat.extent_int(1) + 1;
      });
}

SEIRA_TEST(Races, ASolverThatRefusesAMatrixHasFinishedWithIt) {
  const Scene<Exec> s;
  const DeviceCsr<Exec> zero(from_rows({{{0, 0}}}));
  EXPECT_THAT(error_of([&] { Ilu0(s.a, zero.row_map, zero.entries, zero.values); }),
              HasSubstr("zero pivot"));
  EXPECT_EQ(error_of([&] { host_access(zero.values, HostUse::Write); }), no_report);
}

SEIRA_TEST(Races, AReportNamesBothOperationsAndTheRemedy) {
  const Scene<Exec> s;
  const int line = __LINE__;
  Seira::deep_copy(s.a, s.x, 1, "fill");
  const std::string report = error_of([&] { inclusive_scan(s.b, s.x, s.y); });
  const auto at = [&](int offset) {
    return std::string(" at ") + __FILE__ + ":" + std::to_string(line + offset) + "\n";
  };
  EXPECT_EQ(report,
            "Seira: race on View \"x\"\n  first written by deep_copy \"fill\" on instance \"a\"" +
                at(1) +
                "  then read by inclusive_scan \"Seira::inclusive_scan\" on instance \"b\"" +
                at(2) + "  to mend it: b.wait(a.record()) or a.fence() between the two");
}

}  // namespace Seira::Test
