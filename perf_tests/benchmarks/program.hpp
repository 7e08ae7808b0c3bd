// SPDX-License-Identifier: Apache-2.0
#pragma once

// The workloads that Seira's programs and their peers share.

#include "benchmarks/timing.hpp"
#include "examples/conjugate_gradients.hpp"
#include "examples/jacobi.hpp"
#include "examples/tournament.hpp"
#include "support/views.hpp"

namespace Seira::Perf {

/// A small dependent stage: each element is one more than that of the next block in the last stage.
struct Shift {
  static constexpr int blocks = 132;
  static constexpr int width = 256;
  static constexpr int size = blocks * width;
  static constexpr int stages = 1000;

  const int* from;
  int* to;

  KOKKOS_FUNCTION void operator()(int i) const { to[i] = from[(i + width) % size] + 1; }
};

/// Times what `make(even, odd)` returns, which runs 1000 stages.
template <class Make>
void time_shifts(benchmark::State& state, const Make& make) {
  const Vector<Exec, int> a("a", Shift::size);
  const Vector<Exec, int> b("b", Shift::size);
  time_steps(state, Shift::stages, make(Shift{a.data(), b.data()}, Shift{b.data(), a.data()}));
  require(state,
          to_vector(a) ==
              std::vector(Shift::size, static_cast<int>(Shift::stages * (state.iterations() + 1))));
}

inline constexpr int jacobi_pairs = 250;

/// Times what `make(instance, jacobi)` returns, and checks it against plain launches.
template <class Make>
void time_jacobi(benchmark::State& state, const Make& make) {
  const auto instance = make_instance<Exec>("jacobi");
  const Example::Jacobi timed(instance, static_cast<int>(state.range(0)));
  const Example::Jacobi plain(instance, static_cast<int>(state.range(0)));
  const auto work = make(instance, timed);
  work();
  plain.with_launches(instance, jacobi_pairs);
  const bool right =
      Example::read(instance, timed.even.from) == Example::read(instance, plain.even.from);
  time_steps(state, 2 * jacobi_pairs, work);
  require(state, right);
}

inline void jacobi_arguments(benchmark::internal::Benchmark* benchmark) {
  benchmark->Apply(manual_time)->ArgName("side")->Arg(128)->Arg(256);
}

inline constexpr int tournament_turns = 100;

template <class Make>
void time_tournament(benchmark::State& state, const Make& make) {
  const auto instance = make_instance<Exec>("tournament");
  const Example::TournamentRules timed(instance, 1000);
  const Example::TournamentRules plain(instance, 1000);
  const auto work = make(instance, timed);
  work();
  Example::tournament_launches(instance, plain, tournament_turns);
  const bool right =
      Example::read(instance, timed.rewards) == Example::read(instance, plain.rewards);
  time_steps(state, tournament_turns, work);
  require(state, right);
}

/// A step is an iteration of `solve(instance, problem)`.
template <class Solve>
void time_conjugate_gradients(benchmark::State& state, const Solve& solve) {
  const auto instance = make_instance<Exec>("cg");
  const Example::ConjugateGradients problem(instance, static_cast<int>(state.range(0)));
  solve(instance, problem);
  time_steps(state, Example::read(instance, problem.iterations).front(),
             [&] { solve(instance, problem); });
  require(state, problem.error(instance) < 1e-5);
}

/// 10,000, 100,000 and 2 million rows.
inline constexpr int conjugate_gradients_sides[] = {100, 317, 1415};

inline void conjugate_gradients_arguments(benchmark::internal::Benchmark* benchmark) {
  benchmark->Apply(manual_time)->ArgName("side");
  for (const int side : conjugate_gradients_sides) benchmark->Arg(side);
}

}  // namespace Seira::Perf
