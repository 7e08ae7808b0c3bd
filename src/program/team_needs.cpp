// SPDX-License-Identifier: Apache-2.0

#include <Seira/program/impl/team_needs.hpp>
#include <Seira/program/impl/tuning.hpp>

#include <algorithm>
#include <limits>
#include <string>

namespace Seira::Impl {

void TeamNeeds::add(const TeamNeeds& other) {
  const auto differ = [](int left, int right) { return left > 0 && right > 0 && left != right; };
  conflict = conflict || other.conflict || differ(exactly, other.exactly) ||
             differ(vector_length, other.vector_length);
  exactly = std::max(exactly, other.exactly);
  at_least = std::max(at_least, other.at_least);
  within = std::max(within, other.within);
  vector_length = std::max(vector_length, other.vector_length);
  whole_subgroups = whole_subgroups || other.whole_subgroups;
  team_a_task = team_a_task || other.team_a_task;
}

std::optional<TeamShape> TeamNeeds::shared(int subgroup, int threads) const {
  if (conflict) return {};
  if (subgroup == 1) return exactly > 1 ? std::nullopt : std::optional(TeamShape{});
  const int lanes = std::max(vector_length, 1);
  int least = std::max(at_least, within);
  if (exactly > 0) {
    const bool whole = std::int64_t{exactly} * lanes % subgroup == 0;
    if (exactly < least || (!whole && (whole_subgroups || least > 0))) return {};
    return TeamShape{exactly, lanes};
  }
  if (at_least == 0 && (whole_subgroups || least == 0)) least = std::max(least, threads / lanes);
  return TeamShape{round_up(least, subgroup / lanes), lanes};
}

TeamShape TeamNeeds::own(int subgroup, int threads) const {
  const int lanes = subgroup == 1 ? 1 : std::max(vector_length, 1);
  if (exactly > 0) return {exactly, lanes};
  if (within > 0) return {within, lanes};
  if (subgroup == 1) return {};
  return {at_least > 0 ? round_up(at_least, subgroup) : std::max(threads / lanes, 1), lanes};
}

void Footprint::add(const Footprint& other) {
  tasks += other.tasks;
  unknown_count = unknown_count || other.unknown_count;
  if (other.scratch[0] > scratch[0]) reserved = other.reserved;
  for (const int level : {0, 1}) scratch[level] = std::max(scratch[level], other.scratch[level]);
  partial_bytes = std::max(partial_bytes, other.partial_bytes);
}

void Footprint::require_room(const TeamPlan& plan, const Call& call) const {
  for (const int level : {0, 1}) {
    if (scratch[level] <= plan.room[level]) continue;
    const std::size_t own = level == 0 ? std::min(reserved, plan.room[0]) : 0;
    call.fail("the stage's level-" + std::to_string(level) + " scratch is " +
              std::to_string(scratch[level] - own) + " bytes, but at most " +
              std::to_string(plan.room[level] - own) + " is possible");
  }
}

int Footprint::affordable_teams() const {
  if (scratch[1] == 0) return std::numeric_limits<int>::max();
  return static_cast<int>(std::max<std::size_t>(level_one_budget / scratch[1], 1));
}

}  // namespace Seira::Impl
