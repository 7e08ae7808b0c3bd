// SPDX-License-Identifier: Apache-2.0
// Programs beside the same steps as Kokkos launches and as a Kokkos Graph.

#include "benchmarks/program.hpp"

#include <Kokkos_Graph.hpp>

namespace Seira::Perf {

namespace {

struct ShiftBlock {
  Shift shift;

  KOKKOS_FUNCTION void operator()(const StageMember<Exec>& block) const {
    const int first = static_cast<int>(block.index()) * Shift::width;
    block.for_each([&](int k) { shift(first + k); });
  }
};

void stages_seira(benchmark::State& state) {
  const Instance<Exec> instance;
  time_shifts(state, [&](Shift even, Shift odd) {
    const auto program = repeat(
        Shift::stages / 2, sequence(stage("even", Shift::blocks, Shift::width, ShiftBlock{even}),
                                    stage("odd", Shift::blocks, Shift::width, ShiftBlock{odd})));
    return [=] { run(instance, "stages", program); };
  });
}
BENCHMARK(stages_seira)->Apply(manual_time);

void stages_launches(benchmark::State& state) {
  time_shifts(state, [](Shift even, Shift odd) {
    return [=] {
      for (int i = 0; i < Shift::stages; ++i)
        Kokkos::parallel_for("stage", Shift::size, i % 2 == 0 ? even : odd);
    };
  });
}
BENCHMARK(stages_launches)->Apply(manual_time);

void stages_kokkos_graph(benchmark::State& state) {
  time_shifts(state, [](Shift even, Shift odd) {
    const auto graph = Kokkos::Experimental::create_graph([&](auto root) {
      Kokkos::Experimental::GraphNodeRef<Exec> last = root;
      for (int i = 0; i < Shift::stages; ++i) {
        last = last.then_parallel_for(Kokkos::RangePolicy<Exec>(0, Shift::size),
                                      i % 2 == 0 ? even : odd);
      }
    });
    return [=] { graph.submit(); };
  });
}
BENCHMARK(stages_kokkos_graph)->Apply(manual_time);

void jacobi_seira(benchmark::State& state) {
  time_jacobi(state, [](const auto& instance, const auto& jacobi) {
    return [&] { jacobi.with_program(instance, jacobi_pairs); };
  });
}
BENCHMARK(jacobi_seira)->Apply(jacobi_arguments);

void jacobi_launches(benchmark::State& state) {
  time_jacobi(state, [](const auto& instance, const auto& jacobi) {
    return [&] { jacobi.with_launches(instance, jacobi_pairs); };
  });
}
BENCHMARK(jacobi_launches)->Apply(jacobi_arguments);

template <auto Play>
void tournament(benchmark::State& state) {
  time_tournament(state, [](const auto& instance, const auto& game) {
    return [&] { Play(instance, game, tournament_turns); };
  });
}
BENCHMARK(tournament<Example::tournament_program>)->Name("tournament_seira")->Apply(manual_time);
BENCHMARK(tournament<Example::tournament_launches>)
    ->Name("tournament_launches")
    ->Apply(manual_time);

template <RunMode Mode>
void cg_program(benchmark::State& state) {
  time_conjugate_gradients(state, [](const auto& instance, const auto& cg) {
    cg.with_program(instance, {.mode = Mode});
  });
}
BENCHMARK(cg_program<RunMode::Automatic>)->Name("cg_seira")->Apply(conjugate_gradients_arguments);
BENCHMARK(cg_program<RunMode::Fused>)->Name("cg_fused")->Apply(conjugate_gradients_arguments);
BENCHMARK(cg_program<RunMode::Separate>)->Name("cg_separate")->Apply(conjugate_gradients_arguments);

void cg_launches(benchmark::State& state) {
  time_conjugate_gradients(
      state, [](const auto& instance, const auto& cg) { cg.with_launches(instance); });
}
BENCHMARK(cg_launches)->Apply(conjugate_gradients_arguments);

}  // namespace

}  // namespace Seira::Perf
