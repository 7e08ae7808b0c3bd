// SPDX-License-Identifier: Apache-2.0
// The cost of the threading model beside plain Kokkos.

#include <Seira/instance/make_view.hpp>
#include <thread>

#include "benchmarks/spin.hpp"
#include "benchmarks/timing.hpp"
#include "support/views.hpp"

namespace Seira::Perf {

namespace {

using Range = Kokkos::RangePolicy<Exec>;
using Doubles = Kokkos::View<double*>;

/// Adds one, whatever the policy. It is as large as an application's class if `Ballast` is.
template <int Ballast = 1>
struct AddOne {
  double* data;
  char ballast[Ballast] = {};

  KOKKOS_FUNCTION void operator()(int i) const { data[i] += 1; }
  KOKKOS_FUNCTION void operator()(int i, int j) const { (*this)(i + j); }
  KOKKOS_FUNCTION void operator()(const Kokkos::TeamPolicy<Exec>::member_type& team) const {
    (*this)(team.league_rank());
  }
};

Exec plain_instance() {
  return Kokkos::Experimental::partition_space(Exec(), std::vector{1}).front();
}

void require_count(benchmark::State& state, const Doubles& cell, int per_iteration) {
  require(state,
          to_vector(cell).front() == static_cast<double>(per_iteration * (state.iterations() + 1)));
}

enum class Over : std::uint8_t { Count, Interval, Box, Teams };

/// A policy of one index, on an instance if one is given.
template <Over Kind, class... Instance>
auto one_index(const Instance&... exec) {
  if constexpr (Kind == Over::Box) {
    return Kokkos::MDRangePolicy<Exec, Kokkos::Rank<2>>(exec..., {0, 0}, {1, 1});
  } else if constexpr (Kind == Over::Teams) {
    return Kokkos::TeamPolicy<Exec>(exec..., 1, 1);
  } else if constexpr (Kind == Over::Interval || sizeof...(exec) > 0) {
    return Range(exec..., 0, 1);
  } else {
    return 1;
  }
}

template <bool WithSeira, Over Kind, int Ballast = 1>
void dispatch(benchmark::State& state) {
  constexpr int launches = 1000;
  const Exec exec = plain_instance();
  const Instance<Exec> instance(exec);
  const Doubles cell("cell", 1);
  const AddOne<Ballast> add{cell.data()};
  time_steps(state, launches, [&] {
    for (int i = 0; i < launches; ++i) {
      if constexpr (WithSeira) {
        parallel_for(instance, "add", one_index<Kind>(), add);
      } else {
        Kokkos::parallel_for("add", one_index<Kind>(exec), add);
      }
    }
  });
  require_count(state, cell, launches);
}
BENCHMARK(dispatch<true, Over::Count>)->Name("dispatch_seira")->Apply(manual_time);
BENCHMARK(dispatch<false, Over::Count>)->Name("dispatch_kokkos")->Apply(manual_time);
BENCHMARK(dispatch<true, Over::Interval>)->Name("dispatch_range_seira")->Apply(manual_time);
BENCHMARK(dispatch<false, Over::Interval>)->Name("dispatch_range_kokkos")->Apply(manual_time);
BENCHMARK(dispatch<true, Over::Box>)->Name("dispatch_box_seira")->Apply(manual_time);
BENCHMARK(dispatch<false, Over::Box>)->Name("dispatch_box_kokkos")->Apply(manual_time);
BENCHMARK(dispatch<true, Over::Teams>)->Name("dispatch_teams_seira")->Apply(manual_time);
BENCHMARK(dispatch<false, Over::Teams>)->Name("dispatch_teams_kokkos")->Apply(manual_time);
BENCHMARK(dispatch<true, Over::Interval, 1024>)->Name("dispatch_large_seira")->Apply(manual_time);
BENCHMARK(dispatch<false, Over::Interval, 1024>)->Name("dispatch_large_kokkos")->Apply(manual_time);

/// What each dispatch spends on the checker and the trace when both are off.
void checker_switched_off(benchmark::State& state) {
  constexpr int calls = 1'000'000;
  const Instance<Exec> instance;
  time_steps(state, calls, [&] {
    const Label label = "add";
    for (int i = 0; i < calls; ++i) {
      const Impl::CheckScope checked(Impl::queue_of(instance), {"parallel_for", label},
                                     [&](Impl::Uses& uses) { uses.search(i); });
      Accesses declared;
      benchmark::DoNotOptimize(declared);
    }
  });
}
BENCHMARK(checker_switched_off)->Apply(manual_time);

/// `Finished` is idle too, but like the busy cases it starts with caches 50 ms cold.
enum Busy : std::uint8_t { Idle, Private, Wrapped, Default, Finished };

/// The host's time for 50 Views made and dropped, while another instance may run for 50 ms.
template <bool WithSeira>
void make_and_drop(benchmark::State& state) {
  constexpr int views = 50;
  const auto size = static_cast<std::size_t>(state.range(0)) * 1024 / sizeof(double);
  const bool initialize = state.range(1) != 0;
  const auto busy = static_cast<Busy>(state.range(2));
  const Exec exec = plain_instance();
  const auto instance = make_instance<Exec>("views");
  const Instance<Exec> other = busy == Wrapped   ? Instance<Exec>(plain_instance())
                               : busy == Default ? Instance<Exec>()
                                                 : make_instance<Exec>("private");
  const auto make = [&]() -> Doubles {
    if constexpr (WithSeira) {
      return initialize ? make_view<double*>(instance, "v", size)
                        : make_view<double*>(instance, Kokkos::WithoutInitializing, "v", size);
    } else {
      return initialize ? Doubles(Kokkos::view_alloc(exec, "v"), size)
                        : Doubles(Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, "v"), size);
    }
  };
  const auto round = [&] {
    Kokkos::fence();
    std::jthread spinner;
    if (busy != Idle && Impl::Backend<Exec>::asynchronous) {
      parallel_for(other, "50 ms", 1, Spin{50});
    } else if (busy != Idle) {
      spinner = std::jthread([&] { parallel_for(other, "50 ms", 1, Spin{50}); });
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    if (busy == Finished) Kokkos::fence();
    const Kokkos::Timer timer;
    for (int i = 0; i < views; ++i) benchmark::DoNotOptimize(make().data());
    return timer.seconds();
  };
  trim_pool();
  for (int warm_up = 0; warm_up < 3; ++warm_up) round();
  for ([[maybe_unused]] auto iteration : state) state.SetIterationTime(round());
  Kokkos::fence();
  count_steps(state, views);
  state.counters["peak_reserved"] = static_cast<double>(pool_stats().peak_reserved_bytes);
}

void view_arguments(benchmark::internal::Benchmark* benchmark,
                    const std::vector<std::int64_t>& busy) {
  benchmark->Apply(manual_time)
      ->ArgNames({"KiB", "init", "busy"})
      ->ArgsProduct({{8, 8192}, {1, 0}, busy});
}
BENCHMARK(make_and_drop<true>)->Name("view_seira")->Iterations(200)->Apply([](auto* b) {
  view_arguments(b, {Idle});
});
BENCHMARK(make_and_drop<false>)->Name("view_kokkos")->Iterations(10)->Apply([](auto* b) {
  view_arguments(b, {Idle});
});
BENCHMARK(make_and_drop<true>)->Name("view_seira")->Iterations(5)->Apply([](auto* b) {
  view_arguments(b, {Finished, Private, Wrapped, Default});
});
BENCHMARK(make_and_drop<false>)->Name("view_kokkos")->Iterations(1)->Apply([](auto* b) {
  view_arguments(b, {Private});
});

template <bool ByEvents>
void ping_pong(benchmark::State& state) {
  constexpr int hops = 1000;
  const std::vector instances{make_instance<Exec>("ping"), make_instance<Exec>("pong")};
  const std::vector plain{plain_instance(), plain_instance()};
  const Doubles cell("cell", 1);
  const AddOne<> add{cell.data()};
  time_steps(state, hops, [&] {
    for (int i = 0; i < hops; ++i) {
      if constexpr (ByEvents) {
        parallel_for(instances[i % 2], "add", 1, add);
        instances[1 - i % 2].wait(instances[i % 2].record());
      } else {
        Kokkos::parallel_for("add", Range(plain[i % 2], 0, 1), add);
        plain[i % 2].fence();
      }
    }
  });
  require_count(state, cell, hops);
}
BENCHMARK(ping_pong<true>)->Name("ping_pong_events")->Apply(manual_time);
BENCHMARK(ping_pong<false>)->Name("ping_pong_fences")->Apply(manual_time);

/// Four threads, each with an instance: a temporary, a small kernel on it, and its drop.
template <bool WithSeira>
void temporaries(benchmark::State& state) {
  constexpr int count = 4;
  constexpr int rounds = 500;
  constexpr int size = 1024;
  std::vector<Instance<Exec>> instances;
  std::vector<Exec> plain;
  for (int t = 0; t < count; ++t) {
    instances.push_back(make_instance<Exec>("worker", {.threads = 1}));
    if (!WithSeira) plain.push_back(instances.back().exec());
  }
  const auto loop = [&](int t) {
    for (int i = 0; i < rounds; ++i) {
      if constexpr (WithSeira) {
        const Doubles temporary = make_view<double*>(instances[t], "temporary", size);
        parallel_for(instances[t], "add", size, AddOne<>{temporary.data()});
      } else {
        const Doubles temporary(Kokkos::view_alloc(plain[t], "temporary"), size);
        Kokkos::parallel_for("add", Range(plain[t], 0, size), AddOne<>{temporary.data()});
      }
    }
  };
  loop(0);
  time_steps(state, std::int64_t{count} * rounds, [&] {
    std::vector<std::jthread> threads(count);
    for (int t = 0; t < count; ++t) threads[t] = std::jthread(loop, t);
  });
}
BENCHMARK(temporaries<true>)->Name("temporaries_seira")->Apply(manual_time);
BENCHMARK(temporaries<false>)->Name("temporaries_kokkos")->Apply(manual_time);

}  // namespace

}  // namespace Seira::Perf
