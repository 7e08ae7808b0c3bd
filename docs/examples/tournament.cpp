// SPDX-License-Identifier: Apache-2.0
#include "tournament.hpp"

#include <algorithm>

int main(int argc, char** argv) {
  using namespace Example;
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const auto instance = Seira::make_instance("tournament");
  const TournamentRules one_launch(instance, 1000);
  const TournamentRules many_launches(instance, 1000);
  tournament_program(instance, one_launch, 40);
  tournament_launches(instance, many_launches, 40);
  const std::vector<int> rewards = read(instance, one_launch.rewards);
  std::printf("best reward: %d\n", std::ranges::max(rewards));
  return verdict(std::ranges::max(rewards) > 0 && rewards == read(instance, many_launches.rewards));
}
