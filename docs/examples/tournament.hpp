// SPDX-License-Identifier: Apache-2.0
#pragma once

// The tournament as one program, and as a loop of Kokkos launches that the host drives.

#include <Seira/program/run.hpp>

#include "tournament_rules.hpp"

namespace Example {

inline void tournament_program(const Instance& instance, const TournamentRules& game, int turns) {
  using Block = Seira::StageMember<Exec>;
  constexpr int agents = TournamentRules::agents;
  constexpr int units = TournamentRules::units;
  constexpr std::size_t scratch = units * sizeof(int);
  const auto boards = game.boards;
  const auto live = Seira::make_view<int>(instance, "live");

  const auto act = KOKKOS_LAMBDA(const Block& block) { game.act(block); };
  const auto map = KOKKOS_LAMBDA(const Block& block) {
    game.map(block);
    if (block.index() == 0) block.single([&] { live() = 1; });
  };
  const auto fight = KOKKOS_LAMBDA(const Block& block, int& still_live) {
    if (game.fight(block, static_cast<int*>(block.scratch().get_shmem(std::size_t{scratch})))) {
      block.single([&] { ++still_live; });
    }
  };
  const auto reward = KOKKOS_LAMBDA(const Block& block) { game.reward(block); };
  const auto clear = KOKKOS_LAMBDA { boards() = 0; };
  const auto any_full = KOKKOS_LAMBDA { return boards() > 0; };
  const auto any_live = KOKKOS_LAMBDA { return live() > 0; };

  const auto turn = Seira::sequence(
      Seira::stage("act", game.seeds.extent(0), agents, act),
      Seira::if_(
          any_full,
          Seira::sequence(Seira::stage("map", boards, units, map),
                          Seira::while_(Seira::pure(any_live),
                                        Seira::reduce_stage("fight", boards, units, fight, live)
                                            .with_scratch(0, Kokkos::PerTeam(scratch))
                                            .joined_by_all()),
                          Seira::stage("reward", boards, agents, reward),
                          Seira::single_stage("clear", clear))));
  Seira::run(instance, "tournament", Seira::repeat(turns, turn));
}

/// A Kokkos team as a block of the rules.
struct TeamBlock {
  using Team = Kokkos::TeamPolicy<Exec>::member_type;
  const Team& team;
  int width;

  [[nodiscard]] KOKKOS_FUNCTION int index() const { return team.league_rank(); }
  KOKKOS_FUNCTION void barrier() const { team.team_barrier(); }
  template <class F>
  KOKKOS_FUNCTION void for_each(const F& f) const {
    Kokkos::parallel_for(Kokkos::TeamThreadRange(team, width), f);
  }
  template <class F>
  KOKKOS_FUNCTION void reduce(const F& f, int& sum) const {
    Kokkos::parallel_reduce(Kokkos::TeamThreadRange(team, width), f, sum);
  }
  template <class F>
  KOKKOS_FUNCTION void single(const F& f) const {
    Kokkos::single(Kokkos::PerTeam(team), f);
  }
};

inline void tournament_launches(const Instance& instance, const TournamentRules& game, int turns) {
  using Team = TeamBlock::Team;
  constexpr int agents = TournamentRules::agents;
  constexpr int units = TournamentRules::units;
  constexpr std::size_t scratch = units * sizeof(int);
  const Exec exec = instance.exec();
  const auto teams = [&](int count) {
    return Kokkos::TeamPolicy<Exec>(exec, count, Seira::Subgroup<Exec>::size);
  };
  const auto fight = KOKKOS_LAMBDA(const Team& team, int& still_live) {
    const TeamBlock block{team, units};
    if (game.fight(block, static_cast<int*>(team.team_shmem().get_shmem(std::size_t{scratch})))) {
      block.single([&] { ++still_live; });
    }
  };
  for (int turn = 0; turn < turns; ++turn) {
    Kokkos::parallel_for(
        "act", teams(game.seeds.extent_int(0)),
        KOKKOS_LAMBDA(const Team& team) { game.act(TeamBlock{team, agents}); });
    int boards = 0;
    Kokkos::deep_copy(exec, boards, game.boards);
    exec.fence();
    if (boards == 0) continue;
    Kokkos::parallel_for(
        "map", teams(boards),
        KOKKOS_LAMBDA(const Team& team) { game.map(TeamBlock{team, units}); });
    for (int live = 1; live > 0;) {
      Kokkos::parallel_reduce("fight", teams(boards).set_scratch_size(0, Kokkos::PerTeam(scratch)),
                              fight, live);
    }
    Kokkos::parallel_for(
        "reward", teams(boards),
        KOKKOS_LAMBDA(const Team& team) { game.reward(TeamBlock{team, agents}); });
    Kokkos::deep_copy(exec, game.boards, 0);
  }
}

}  // namespace Example
