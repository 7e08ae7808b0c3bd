// SPDX-License-Identifier: Apache-2.0
// What a prepared program costs the host.

#include <Seira.hpp>

#include "benchmarks/program.hpp"

namespace Seira::Perf {

namespace {

/// Times only the host's part of `submit`, on an idle instance.
template <std::invocable Submit>
void time_host(benchmark::State& state, const Instance<Exec>& instance, const Submit& submit) {
  constexpr int calls = 10;
  for ([[maybe_unused]] auto iteration : state) {
    instance.fence();
    const Kokkos::Timer timer;
    for (int call = 0; call < calls; ++call) submit();
    state.SetIterationTime(timer.seconds());
  }
  instance.fence();
  count_steps(state, calls);
}

void host_prepared(benchmark::State& state) {
  constexpr int stages = 100;
  const auto instance = make_instance<Exec>("prepared");
  const Vector<Exec, int> a("a", Shift::size);
  const Vector<Exec, int> b("b", Shift::size);
  const auto pair = sequence(stage("even", Shift::size, Shift{a.data(), b.data()}),
                             stage("odd", Shift::size, Shift{b.data(), a.data()}));
  const Prepared prepared = prepare(instance, "shifts", sequence(std::vector(stages / 2, pair)),
                                    {.mode = static_cast<RunMode>(state.range(0))});
  int runs = 0;
  time_host(state, instance, [&] {
    prepared.run();
    ++runs;
  });
  require(state, to_vector(a) == std::vector(Shift::size, stages * runs));
}
BENCHMARK(host_prepared)->Apply(manual_time)->ArgName("mode")->DenseRange(0, 2)->Iterations(50);

void host_launch(benchmark::State& state) {
  const Exec exec = make_instance<Exec>("plain").exec();
  const Vector<Exec, int> a("a", Shift::size);
  const Vector<Exec, int> b("b", Shift::size);
  time_host(state, Instance<Exec>(exec), [&] {
    Kokkos::parallel_for("shift", Kokkos::RangePolicy(exec, 0, Shift::size),
                         Shift{a.data(), b.data()});
  });
  require(state, to_vector(b) == std::vector(Shift::size, 1));
}
BENCHMARK(host_launch)->Apply(manual_time)->Iterations(500);

}  // namespace

}  // namespace Seira::Perf
