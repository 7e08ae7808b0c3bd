// SPDX-License-Identifier: Apache-2.0
#pragma once

// A multi-agent game. In each turn 4 agents an environment may place a unit; an environment with
// all 24 placed moves to a board, where the units fight until one agent's are left.
//
// Each step is written for one block of any kind that has `index`, `for_each`, `reduce`, `single`
// and `barrier`.

#include "common.hpp"

namespace Example {

struct TournamentRules {
  static constexpr int agents = 4;
  static constexpr int units = 24;
  static constexpr int units_each = units / agents;

  template <class Data>
  using Table = Kokkos::View<Data, Kokkos::LayoutRight>;

  // By environment.
  Table<unsigned* [agents]> seeds;
  Table<int* [agents]> placed, rewards;
  Table<int* [units]> strength;
  // By board.
  Table<int*> environment;
  Table<int* [units]> health, power;
  Table<int> boards;

  TournamentRules(const Instance& instance, int count) {
    const auto make = [&]<class View>(View& view, auto... extents) {
      view = Seira::make_view<typename View::data_type, Kokkos::LayoutRight>(instance, "table",
                                                                             extents...);
    };
    make(seeds, count);
    make(placed, count);
    make(rewards, count);
    make(strength, count);
    make(environment, count);
    make(health, count);
    make(power, count);
    make(boards);
  }

  /// 4 wide. A full environment takes the next board.
  template <class Block>
  KOKKOS_FUNCTION void act(const Block& block) const {
    const auto env = static_cast<int>(block.index());
    int total = 0;
    block.reduce(
        [&](int agent, int& sum) {
          const unsigned random = (seeds(env, agent) = seeds(env, agent) * 1664525U +
                                                       7919U * (agents * env + agent) + 1) >>
                                  16;
          int& count = placed(env, agent);
          if (count < units_each && random % 3 != 0)
            strength(env, agent * units_each + count++) = 4 + random / 3 % 16;
          sum += count;
        },
        total);
    if (total == units)
      block.single([&] { environment(Kokkos::atomic_fetch_add(boards.data(), 1)) = env; });
  }

  /// 24 wide.
  template <class Block>
  KOKKOS_FUNCTION void map(const Block& block) const {
    const auto board = static_cast<int>(block.index());
    block.for_each([&](int unit) {
      power(board, unit) = strength(environment(board), unit);
      health(board, unit) = 3 * power(board, unit);
    });
  }

  /// 24 wide, with scratch for 24 units. While it has a live enemy, a unit is hit, and harder by
  /// the one that faces it. Returns whether the fight goes on.
  template <class Block>
  [[nodiscard]] KOKKOS_FUNCTION bool fight(const Block& block, int* blows) const {
    const auto board = static_cast<int>(block.index());
    int alive = 0;  // a byte for each agent
    block.reduce(
        [&](int unit, int& sum) {
          const int live = health(board, unit) > 0 ? 1 : 0;
          blows[unit] = live * power(board, unit);
          sum += live << 8 * (unit / units_each);
        },
        alive);
    int sides = 0;
    for (int agent = 0; agent < agents; ++agent) sides += (alive >> 8 * agent & 0xFF) != 0 ? 1 : 0;
    if (sides < 2) return false;
    block.barrier();
    block.for_each(
        [&](int unit) { health(board, unit) -= 2 + blows[(unit + units_each) % units] / 4; });
    return true;
  }

  /// 4 wide. An agent earns its survivors' health, less the mean of all four.
  template <class Block>
  KOKKOS_FUNCTION void reward(const Block& block) const {
    const auto board = static_cast<int>(block.index());
    const auto survivors = [&](int agent) {
      int sum = 0;
      for (int k = 0; k < units_each; ++k)
        sum += Kokkos::max(health(board, agent * units_each + k), 0);
      return sum;
    };
    int total = 0;
    block.reduce([&](int agent, int& sum) { sum += survivors(agent); }, total);
    block.for_each([&](int agent) {
      rewards(environment(board), agent) += survivors(agent) - total / agents;
      placed(environment(board), agent) = 0;
    });
  }
};

}  // namespace Example
