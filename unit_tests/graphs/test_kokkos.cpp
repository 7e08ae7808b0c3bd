// SPDX-License-Identifier: Apache-2.0
// Kokkos's own calls as foreign work, and programs as nodes of a Kokkos::Graph.

#include <Seira.hpp>
#include <Seira/program/graph_node.hpp>

#include "instance/support.hpp"
#include "program/support.hpp"

namespace Seira::Test {

SEIRA_SUITE(WithKokkos);

struct AddAmount {
  int* cell;
  int amount;
  KOKKOS_FUNCTION void operator()(int /*index*/) const { *cell += amount; }
};

struct AddFromTable {
  int* cell;
  int table[300];
  KOKKOS_FUNCTION void operator()(int i) const { *cell += table[i]; }
};

struct IsBelow {
  const int* cell;
  int limit;
  KOKKOS_FUNCTION bool operator()() const { return *cell < limit; }
};

SEIRA_TEST(WithKokkos, WorkThatAGraphCannotHoldIsNamedOrRunsRightly) {
  const auto a = make_instance<Exec>("a");
  const auto cell = make_view<int*>(a, "cell", 2);
  const auto add = [=](const Exec& exec, int amount) {
    Kokkos::parallel_for(Kokkos::RangePolicy(exec, 0, 1), AddAmount{cell.data(), amount});
  };
  const std::function<void(const Exec&)> ways_to_add_six[] = {
      [=](const Exec& exec) {
        add(exec, 2);
        exec.fence();
        add(exec, 4);
      },
      [=](const Exec& exec) {
        Kokkos::fence();
        add(exec, 6);
      },
      [=](const Exec& exec) {
        int sum = 0;
        Kokkos::parallel_reduce(Kokkos::RangePolicy(exec, 0, 3), SumOfIndices(), sum);
        add(exec, sum);
      },
      [=](const Exec& exec) {
        const Vector<Exec, int> temporary("temporary", 6);
        add(exec, temporary.extent_int(0));
      },
      [=](const Exec& exec) {
        const auto host = Kokkos::create_mirror(cell);
        Kokkos::deep_copy(host, cell);
        add(exec, 6);
      },
      [=](const Exec& exec) {
        add(exec, Kokkos::View<int*, Kokkos::HostSpace>("on the host", 2).extent_int(0));
        add(exec, 4);
      },
      [=](const Exec& exec) {
        add(exec, 6);
        Instance<Exec>(exec).fence();
      },
      [=](const Exec& exec) {
        int zero = 0;
        const auto spare = Kokkos::subview(cell, std::pair(1, 2));
        Kokkos::deep_copy(exec, spare, Perf::HostSpan<int>(&zero, 1));
        add(exec, 6);
      },
      // Kokkos 4 passes functors of this size through a buffer that the next launch overwrites.
      [=](const Exec& exec) {
        for (const int amount : {1, 5})
          Kokkos::parallel_for(Kokkos::RangePolicy(exec, 0, 1),
                               AddFromTable{cell.data(), {amount}});
      }};
  for (const auto& work : ways_to_add_six) {
    SCOPED_TRACE(&work - ways_to_add_six);
    const auto loop = while_(IsBelow{cell.data(), 15}, submit_stage("library", work));
    Seira::deep_copy(a, cell, 0);
    if (const std::string error = error_of([&] { run(a, "loop", loop); });
        error != "nothing was thrown") {
      EXPECT_TRUE(Impl::has_graphs<Exec>);
      EXPECT_THAT(error, AllOf(HasSubstr("stage \"library\" cannot be part of a graph, since it"),
                               HasSubstr("HostDriven")));
      EXPECT_THAT(read(a, cell), ElementsAre(0, 0));
      run(a, "loop", loop, by_host);
    }
    EXPECT_THAT(read(a, cell), ElementsAre(18, 0));
  }
}

SEIRA_TEST(WithKokkos, OtherThreadsFenceWhileForeignWorkIsCaptured) {
  const auto a = make_instance<Exec>("a");
  const auto cell = make_view<int*>(a, "cell", 1);
  const auto work = submit_stage("library", [=](const Exec& exec) {
    // Seira's calls work here too, on a wrapper.
    const Instance<Exec> wrapper(exec);
    const auto temporary = make_view<int*>(wrapper, "temporary", 1);
    parallel_for(wrapper, "add", 1, AddAmount{cell.data(), 1});
    std::this_thread::sleep_for(std::chrono::microseconds(300));
  });
  const std::jthread fencer([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::yield()) {
      Kokkos::fence();
      a.fence();
    }
  });
  for (int round = 1; round <= 20; ++round)
    run(a, "loop", while_(IsBelow{cell.data(), 2 * round}, work));
  EXPECT_THAT(read(a, cell), ElementsAre(40));
}

SEIRA_TEST(WithKokkos, AProgramIsANodeOfAGraph) {
  if constexpr (Impl::joins_kokkos_graphs<Exec>) {
    const auto a = busy_instance<Exec>();
    const Exec exec = a.exec();
    const auto v = make_view<int*>(a, "v", 3);
    const auto graph = Kokkos::Experimental::create_graph<Exec>([&](const auto& root) {
      const auto before = root.then_parallel_for(1, AddAmount{v.data(), 1});
      const auto loop =
          while_(IsBelow{v.data() + 1, 4}, stage("add", 1, AddAmount{v.data() + 1, 2}));
      then_run(before, a, "program", sequence(loop, inclusive_scan_stage("scan", v, v)))
          .then_parallel_for(1, AddAmount{v.data() + 2, 100});
    });
    graph.submit(exec);
    EXPECT_THAT(read(a, v), ElementsAre(1, 5, 105));
    graph.submit(exec);
    EXPECT_THAT(read(a, v), ElementsAre(2, 7, 212));
  } else {
    GTEST_SKIP() << "this Kokkos has no way into its graphs";
  }
}

SEIRA_TEST(WithKokkos, NodesOfOneInstanceRunSideBySide) {
  if constexpr (Impl::joins_kokkos_graphs<Exec>) {
    const auto a = busy_instance<Exec>();
    const Exec exec = a.exec();
    const std::vector vectors{make_view<int*>(a, "left", 300000),
                              make_view<int*>(a, "right", 200000)};
    const auto graph = Kokkos::Experimental::create_graph<Exec>([&](const auto& root) {
      for (const auto& v : vectors) {
        const auto count = sequence(copy_stage("ones", v, 1), inclusive_scan_stage("scan", v, v));
        then_run(root, a, "count", repeat(20, count));
      }
    });
    for (int round = 0; round < 10; ++round) graph.submit(exec);
    for (const auto& v : vectors) EXPECT_TRUE(same(read(a, v), counting(v.size(), 1)));
  } else {
    GTEST_SKIP() << "this Kokkos has no way into its graphs";
  }
}

}  // namespace Seira::Test
