// SPDX-License-Identifier: Apache-2.0
#pragma once

// What stages ask of their teams, and what a stage takes once it has one.

#include <Seira/backend/kernel_call.hpp>
#include <Seira/ordered/impl/protocol.hpp>
#include <Seira/ordered/impl/sizes.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>

namespace Seira::Impl {

/// Of one stage, or of several together. A size of 0 asks for nothing.
struct TeamNeeds {
  /// For a functor that may use Kokkos's nested patterns, which see the whole team.
  int exactly = 0;
  /// For a `team_stage` with a width, which takes any team and would have this one.
  int at_least = 0;
  /// For ordered work that also runs on a part of a wider team.
  int within = 0;
  int vector_length = 0;
  bool whole_subgroups = false;
  /// A block or a league member takes a whole team, so a wider team would be wasted.
  bool team_a_task = false;
  /// The stages cannot share a kernel, or the one stage cannot be in any shared kernel.
  bool conflict = false;

  void add(const TeamNeeds& other);

  /// Whether every team of whole subgroups serves as well as any other.
  [[nodiscard]] bool any_team() const {
    return !team_a_task && exactly + at_least + within + vector_length == 0;
  }

  /// The team of a kernel that the stages share. Where they name none it has `threads` threads.
  [[nodiscard]] std::optional<TeamShape> shared(int subgroup, int threads) const;
  /// The team of one stage's own kernel.
  [[nodiscard]] TeamShape own(int subgroup, int threads) const;
};

/// The team in which a stage is laid out.
struct TeamPlan {
  TeamShape shape;
  /// The scratch that the team can have, by level.
  std::size_t room[2];
  /// No more teams than this run at once. A CPU divides a stage into this many tasks.
  int shares;
  const Protocol* protocol;
};

/// What a stage takes in a kernel.
struct Footprint {
  /// How many teams it can keep busy, if its count is known.
  std::int64_t tasks = 0;
  bool unknown_count = false;
  /// The threads of all blocks of ordered work, which tell how long it lasts.
  double ordered_threads = 0;
  /// Bytes a team, by level.
  std::size_t scratch[2] = {0, 0};
  bool reduces = false;
  /// Of one partial result.
  std::size_t partial_bytes = 0;
  /// Of the scratch, what is not the user's. Messages leave it out.
  std::size_t reserved = 0;
  /// A narrower team would keep a reduction's values in faster memory.
  bool spills = false;

  /// For stages that share a team, each with tasks of its own.
  void add(const Footprint& other);

  [[nodiscard]] bool fits(const TeamPlan& plan) const {
    return scratch[0] <= plan.room[0] && scratch[1] <= plan.room[1];
  }
  /// Throws unless it fits.
  void require_room(const TeamPlan& plan, const Call& call) const;
  /// How many teams can have their level-1 scratch at once.
  [[nodiscard]] int affordable_teams() const;
};

constexpr int round_up(int size, int step) {
  return ((std::min(size, 1 << 30) - 1) / step + 1) * step;
}

}  // namespace Seira::Impl
