// SPDX-License-Identifier: Apache-2.0
// Seira's calls inside a stream capture of the application's.

#include <Seira.hpp>
#include <Seira/instance/impl/buffer.hpp>

#include "instance/support.hpp"
#include "program/support.hpp"
#include "sparse/support.hpp"
#include "support/serial.hpp"

#ifdef SEIRA_IMPL_HAS_GPU
namespace Seira::Test {

using OnGpu = Impl::Gpu::Exec;

/// What `work` submits to the instance, in the strictest mode.
class Captured {
 public:
  Captured(const Instance<OnGpu>& instance, const std::function<void()>& work)
      : m_instance(instance) {
    const auto stream = instance.submit("begin", [](const OnGpu& exec) {
      const auto its = Impl::Gpu::stream_of(exec);
      require(SEIRA_IMPL_GPU(StreamBeginCapture)(its, SEIRA_IMPL_GPU(StreamCaptureModeGlobal)));
      return its;
    });
    EXPECT_EQ(error_of(work), "nothing was thrown");
    SEIRA_IMPL_GPU(Graph_t) graph = nullptr;
    require(SEIRA_IMPL_GPU(StreamEndCapture)(stream, &graph));
    require(SEIRA_IMPL_GPU(GraphInstantiateWithFlags)(&m_ready, graph, 0));
    require(SEIRA_IMPL_GPU(GraphDestroy)(graph));
  }
  Captured(const Captured&) = delete;
  Captured& operator=(const Captured&) = delete;
  ~Captured() { (void)SEIRA_IMPL_GPU(GraphExecDestroy)(m_ready); }

  void replay() const {
    m_instance.submit("replay", [this](const OnGpu& exec) {
      require(SEIRA_IMPL_GPU(GraphLaunch)(m_ready, Impl::Gpu::stream_of(exec)));
    });
  }

 private:
  static void require(Impl::Gpu::Status status) { Impl::Gpu::check(status, "work with a graph"); }

  Instance<OnGpu> m_instance;
  SEIRA_IMPL_GPU(GraphExec_t) m_ready = nullptr;
};

/// to(i) = from(i) + table[0], with a functor that has to be uploaded.
struct AddFirst {
  const int* from;
  int* to;
  int table[2000];
  KOKKOS_FUNCTION void operator()(int i) const { to[i] = from[i] + table[0]; }
};

TEST(Capture, KernelsCopiesEventsAndTemporariesAreReplayed) {
  const auto a = make_instance<OnGpu>("a");
  const auto b = make_instance<OnGpu>("b");
  const auto v = make_view<int*>(a, "v", 3);
  slow_add(b, v, v, 0);
  const Event earlier = b.record();
  const Captured graph(a, [&] {
    a.wait(earlier);
    const auto temporary = make_view<int*>(a, "temporary", 3);
    parallel_for(a, "one", 3, AddOne{temporary.data()});
    b.wait(a.record());
    slow_add(b, temporary, temporary, 10, 2000);
    a.wait(b.record());
    parallel_for(a, "large", 1, AddFirst{v.data(), temporary.data(), {100}});
    Seira::deep_copy(a, v, temporary);
  });
  EXPECT_THAT(read(a, v), Each(0));
  for (int round = 1; round <= 3; ++round) {
    // These would get the graph's blocks if it did not keep them.
    const auto other = make_view<int*>(a, "other", 3);
    parallel_for(a, "large", 3, AddFirst{other.data(), other.data(), {7}});
    graph.replay();
    EXPECT_THAT(read(a, v), ElementsAre(100 * round, 11, 11));
    EXPECT_THAT(read(a, other), Each(7));
  }
}

TEST(Capture, AGraphKeepsDroppedViewsUntilItIsGone) {
  const auto a = make_instance<OnGpu>("a");
  const auto used = [&] {
    fence();
    return Impl::pool_stats(Impl::working_place(Impl::queue_of(a).stream())).used_bytes;
  };
  const std::size_t before = used();
  std::optional<Impl::Buffer<int>> block(std::in_place, Impl::queue_of(a), 1024,
                                         Impl::Call{"", ""});
  std::optional<Captured> graph;
  graph.emplace(a, [&] { parallel_for(a, "use", 1, AddOne{block->data()}); });
  block.reset();
  (void)Impl::Buffer<int>(Impl::queue_of(a), 5000, {"made after the capture", ""});
  EXPECT_EQ(used(), before + 4096);
  graph->replay();
  graph.reset();
  for (int polls = 0; polls < 5000 && used() > before; ++polls)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  EXPECT_EQ(used(), before);
}

struct DoesNothing {
  KOKKOS_FUNCTION void operator()(const OrderedMember<OnGpu>& /*block*/) const {}
};

TEST(Capture, GraphsThatOverlapInTimePassNothingOn) {
  const auto a = make_instance<OnGpu>("a");
  const Impl::Place place = Impl::working_place(Impl::queue_of(a).stream());
  std::unique_ptr<Captured> latest;
  const auto used_after = [&](int steps) {
    for (int step = 0; step < steps; ++step) {
      const Mailbox<int> box(a, "box", 4096);
      latest = std::make_unique<Captured>(a, [&] {
        const Impl::Buffer<int> temporary(Impl::queue_of(a), 4096, {"temporary", ""});
        parallel_for(a, "nothing", OrderedPolicy<OnGpu>(1, 1), DoesNothing());
      });
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
      fence();
    }
    return Impl::pool_stats(place).used_bytes;
  };
  const std::size_t early = used_after(8);
  EXPECT_LT(used_after(40), 2 * early);
}

struct CellBelow {
  const double* cell;
  double limit;
  KOKKOS_FUNCTION bool operator()() const { return *cell < limit; }
};
struct Triple {
  double* cells;
  KOKKOS_FUNCTION void operator()(int i) const { cells[i] *= 3; }
};

TEST(Capture, SolvesScansAndProgramsAreReplayedBetweenLaunches) {
  const auto first = make_instance<OnGpu>("first");
  const Csr matrix = Perf::triangle_of(Perf::grid_matrix(5, 40), true);
  const DeviceCsr<OnGpu> on_gpu(matrix);
  const TriangularSolver solver(first, on_gpu.row_map, on_gpu.entries, on_gpu.values,
                                Triangle::Lower);
  const std::vector<double> ones(matrix.rows(), 1);
  std::vector<double> unit(ones.size());
  Perf::serial_substitution(matrix, true, ones, unit);
  std::partial_sum(unit.begin(), unit.end(), unit.begin());
  for (const RunOptions& way : {fused, Impl::has_graphs<OnGpu> ? separate : fused}) {
    // Its first ordered launch is a captured one.
    const auto a = make_instance<OnGpu>("a", {.threads = 7 + static_cast<int>(way.mode)});
    const auto b = make_view<double*>(a, "b", matrix.rows());
    const auto x = make_view<double*>(a, "x", matrix.rows());
    const auto loop =
        while_(CellBelow{x.data(), 20 * unit[0]}, stage("triple", x.size(), Triple{x.data()}));
    const auto work = [&] {
      solver.solve(a, b, x);
      Seira::inclusive_scan(a, x, x);
      run(a, "loop", loop, way);
      parallel_for(a, "after", x.size(), Triple{x.data()});
    };
    const Captured graph(a, work);
    for (const auto& [rhs, factor] : {std::pair(1, 81), {7, 63}, {25, 75}, {2, 162}, {3, 81}}) {
      Seira::deep_copy(a, b, rhs);
      rhs == 1 || rhs == 2 ? work() : graph.replay();
      std::vector<double> expected = unit;
      for (double& each : expected) each *= factor;
      EXPECT_LE(error_against(x, expected), 1e-12) << rhs;
    }
  }
}

TEST(Capture, APreparedProgramWithForeignWorkJoinsIt) {
  const auto a = make_instance<OnGpu>("a");
  const auto x = make_view<double*>(a, "x", 1);
  const auto foreign = submit_stage("triple", [x](const OnGpu& exec) {
    Kokkos::parallel_for(Kokkos::RangePolicy(exec, 0, 1), Triple{x.data()});
  });
  const auto capture_and_replay = [&](const Prepared& prepared) {
    const Captured graph(a, [&] {
      Seira::deep_copy(a, x, 1);
      prepared.run();
    });
    for (int round = 0; round < 2; ++round) graph.replay();
    return read(a, x).front();
  };
  EXPECT_EQ(capture_and_replay(prepare(a, "twice", repeat(2, foreign))), 9);
  if (!Impl::has_graphs<OnGpu>) return;
  EXPECT_EQ(capture_and_replay(prepare(a, "loop", while_(CellBelow{x.data(), 50}, foreign))), 81);
}

/// Block 1 takes a value from block 0, which is late, or fails if that value is negative.
struct Relay {
  Mailbox<int> box;
  int* cells;

  KOKKOS_FUNCTION void operator()(const OrderedMember<OnGpu>& block) const {
    if (block.index() == 0) {
      dawdle(2000);
      return box.put(block, 0, cells[0]);
    }
    if (box.get(block, 0, 0, cells[1]) && cells[1] < 0) block.abort(cells[1]);
  }
};

TEST(Capture, AFailureInAReplayReachesTheNextWaitAndNoLaterReplay) {
  const auto a = make_instance<OnGpu>("a");
  const auto v = make_view<int*>(a, "v", 2);
  const Captured graph(a, [&] {
    parallel_for(a, "relay", OrderedPolicy<OnGpu>(2, 1), Relay{{a, "box", 1}, v.data()});
  });
  for (const int value : {-1, 5, -2, -3, 6}) {
    Seira::deep_copy(a, Kokkos::subview(v, 0), value);
    graph.replay();
    EXPECT_THAT(error_of([&] { a.fence(); }),
                HasSubstr(value < 0 ? "code " + std::to_string(value) : "nothing was thrown"));
    EXPECT_THAT(read(a, v), Each(value));
  }
}

TEST(Capture, AnEpochThatAReplayBeginsLeavesNoOldValueInALaterMailbox) {
  for (const bool in_crew : {false, true}) {
    const auto a = make_instance<OnGpu>("a");
    const auto v = make_view<int*>(a, "v", 2);
    const OrderedPolicy<OnGpu> pair(2, 1);
    const Relay early{{a, "early", 1}, v.data()};
    const auto launch_early = [&] {
      in_crew ? run(a, "crew", ordered_stage("early", pair, early), fused)
              : parallel_for(a, "early", pair, early);
    };
    const Captured graph(a, launch_early);
    const Relay late{{a, "late", 1}, v.data()};
    for (const int value : {1, 2, 3}) {
      // `late` has the same serial numbers in each epoch.
      end_epoch_in(a, 1);
      value == 1 ? launch_early() : graph.replay();
      Seira::deep_copy(a, Kokkos::subview(v, 0), value);
      parallel_for(a, "late", pair, late);
      EXPECT_THAT(read(a, v), Each(value));
    }
  }
}

TEST(Capture, WhatCannotBeCapturedThrowsAndSpoilsNothing) {
  const auto a = make_instance<OnGpu>("a");
  const auto b = make_instance<OnGpu>("b");
  const auto v = make_view<int*>(a, "v", 1);
  const auto x = make_view<double*>(a, "x", 1);
  const DeviceCsr<OnGpu> matrix(from_rows({{{0, 2}}}));
  const auto loop = while_(CellBelow{x.data(), 0}, stage("triple", 1, Triple{x.data()}));
  Event event;
  const Captured graph(a, [&] {
    parallel_for(a, "add", 1, AddOne{v.data()});
    const auto refused = HasSubstr("cannot be part of the graph that instance \"a\" is capturing");
    EXPECT_THAT(error_of([&] { a.fence(); }), refused);
    EXPECT_THAT(error_of([&] { fence(); }), refused);
    EXPECT_THAT(error_of([&] { run(a, "loop", loop, by_host); }), refused);
    EXPECT_THAT(error_of([&] { (void)prepare(a, "loop", loop); }), refused);
    EXPECT_THAT(error_of([&] { Ilu0(a, matrix.row_map, matrix.entries, matrix.values); }), refused);
    int on_stack = 0;
    EXPECT_THAT(error_of([&] { Seira::deep_copy(a, v, Perf::HostSpan<int>(&on_stack, 1)); }),
                HasSubstr("pageable"));
    event = a.record();
    EXPECT_THAT(error_of([&] { event.wait(); }), HasSubstr("recorded in a graph capture"));
    EXPECT_THAT(error_of([&] { (void)event.ready(); }), HasSubstr("recorded in a graph capture"));
    b.fence();
  });
  EXPECT_THAT(error_of([&] { b.wait(event); }), HasSubstr("recorded in a graph capture"));
  graph.replay();
  EXPECT_THAT(read(a, v), ElementsAre(1));
}

}  // namespace Seira::Test
#endif
