// SPDX-License-Identifier: Apache-2.0
// The cost of one dependent step between blocks, and of a relaunch.

#include <Seira/ordered/mailbox.hpp>
#include <Seira/ordered/parallel_for.hpp>

#include "benchmarks/hop.hpp"
#include "support/views.hpp"

namespace Seira::Perf {

namespace {

using Block = OrderedMember<Exec>;

void hop_by_mailbox(benchmark::State& state) {
  const Instance<Exec> instance;
  const Mailbox<int> box(instance, "box", hops);
  const Vector<Exec, int> last("last", 1);
  const auto policy = OrderedPolicy<Exec>(hops, 1).set_max_teams(state.range(0));
  const auto body = KOKKOS_LAMBDA(const Block& block) {
    const std::int64_t i = block.index();
    int value = 0;
    if (i > 0 && !box.get(block, i - 1, i - 1, value)) return;
    box.put(block, i, value + 1);
    if (i == hops - 1) last(0) = value + 1;
  };
  time_steps(state, hops, [&] { parallel_for(instance, "hop", policy, body); });
  require(state, to_vector(last).front() == hops);
}
BENCHMARK(hop_by_mailbox)->Apply(hop_arguments);

void hop_by_wait(benchmark::State& state) {
  const Instance<Exec> instance;
  const Vector<Exec, float> payload("payload", std::size_t{hops + 1} * hop_payload);
  float* const data = payload.data();
  const auto policy =
      OrderedPolicy<Exec>(hops, on_gpu ? hop_payload : 1).set_max_teams(state.range(0));
  const auto body = KOKKOS_LAMBDA(const Block& block) {
    const std::int64_t i = block.index();
    float* const in = data + i * hop_payload;
    if (i > 0 && !block.wait(i - 1)) return;
    Kokkos::parallel_for(Kokkos::TeamThreadRange(block, int{hop_payload}),
                         [=](int k) { in[hop_payload + k] = in[k] + 1; });
  };
  time_steps(state, hops, [&] { parallel_for(instance, "hop", policy, body); });
  require(state, to_vector(payload).back() == hops);
}
BENCHMARK(hop_by_wait)->Apply(hop_arguments);

struct CountLaunch {
  Vector<Exec, int> counts;

  KOKKOS_FUNCTION void operator()(const Kokkos::TeamPolicy<Exec>::member_type& team) const {
    if (team.team_rank() == 0) ++counts(team.league_rank());
  }
};

template <bool Ordered>
void relaunch(benchmark::State& state) {
  constexpr int launches = 1000;
  constexpr int teams = 132;
  constexpr int team_size = on_gpu ? 256 : 1;
  const Instance<Exec> instance;
  const CountLaunch body{Vector<Exec, int>("counts", teams)};
  time_steps(state, launches, [&] {
    for (int i = 0; i < launches; ++i) {
      if constexpr (Ordered) {
        parallel_for(instance, "small", OrderedPolicy<Exec>(teams, team_size), body);
      } else {
        Kokkos::parallel_for("small", Kokkos::TeamPolicy<Exec>(teams, team_size), body);
      }
    }
  });
  const auto expected = static_cast<int>(launches * (state.iterations() + 1));
  require(state, to_vector(body.counts) == std::vector(teams, expected));
}
BENCHMARK(relaunch<true>)->Name("relaunch_ordered")->Apply(manual_time);
BENCHMARK(relaunch<false>)->Name("relaunch_kokkos")->Apply(manual_time);

}  // namespace

}  // namespace Seira::Perf
