// SPDX-License-Identifier: Apache-2.0
#pragma once

// Chooses one team size for a program, and lays each stage out in such teams.

#include <Seira/program/impl/block_stage.hpp>
#include <Seira/program/impl/ordered_stage.hpp>
#include <Seira/program/impl/tuning.hpp>

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace Seira::Impl {

inline int round_up(int size, int step) {
  return ((std::min(size, 1 << 30) - 1) / step + 1) * step;
}

/// The team size with which all stages of a bound program can share one kernel, if there is one.
template <class Exec, class Root>
std::optional<int> shared_team_size(Root& root) {
  constexpr int subgroup = Subgroup<Exec>::size;
  // By kind: whether a stage has it, and the largest size.
  bool has[TeamNeed::Alone + 1] = {};
  int largest[TeamNeed::Alone + 1] = {};
  root.impl_visit([&](const auto& stage) {
    const TeamNeed need = stage.impl_team();
    if (need.kind == TeamNeed::Exactly && has[need.kind] && need.size != largest[need.kind])
      has[TeamNeed::Alone] = true;
    has[need.kind] = true;
    largest[need.kind] = std::max(largest[need.kind], need.size);
  });
  if (has[TeamNeed::Alone]) return {};
  if (!is_gpu<Exec>) return 1;

  int least = std::max(largest[TeamNeed::AtLeast], largest[TeamNeed::Within]);
  if (has[TeamNeed::Exactly]) {
    const int size = largest[TeamNeed::Exactly];
    const bool suits_others =
        size >= least && (size % subgroup == 0 || (!has[TeamNeed::Any] && least == 0));
    return suits_others ? std::optional(size) : std::nullopt;
  }
  if (!has[TeamNeed::AtLeast] && (has[TeamNeed::Any] || least == 0))
    least = std::max(least, usual_team_size);
  return round_up(least, subgroup);
}

/// The launch that a program's stages need together.
template <class Exec>
class ProgramPlan {
  static constexpr int subgroup = Subgroup<Exec>::size;

 public:
  /// Fills in the shape of every stage.
  template <class Root>
  ProgramPlan(const Exec& exec, const Protocol& protocol, Root& root, int its_team_size)
      : team_size(its_team_size),
        m_protocol(protocol),
        m_most_teams(std::max(1, concurrency_of(exec) / team_size)),
        m_room(TeamBackend<Exec>::max_level_zero(exec, team_size) -
               TeamBackend<Exec>::reserved_scratch) {
    if constexpr (is_gpu<Exec> && Root::impl_traits.has_ordered_stage)
      m_room -= TeamBackend<Exec>::parked_bytes;
    root.impl_visit([&](auto& stage) { add(stage); });
    teams = is_gpu<Exec> ? std::min(teams, m_most_teams) : m_most_teams;
  }

  int team_size;
  int teams = 1;
  std::size_t scratch[2] = {0, 0};

 private:
  static constexpr std::size_t most_level_one = std::size_t{1} << 30;

  /// `reserved` is what the stage takes of level 0 for itself.
  void check_scratch(const ShortText& label, const std::size_t (&bytes)[2],
                     std::size_t reserved) const {
    const std::size_t limits[2] = {m_room - reserved, most_level_one};
    for (const int level : {0, 1}) {
      if (bytes[level] <= limits[level]) continue;
      Call{"run", label.str()}.fail("the stage's level-" + std::to_string(level) + " scratch is " +
                                    std::to_string(bytes[level]) + " bytes, but at most " +
                                    std::to_string(limits[level]) + " is possible");
    }
  }

  template <class Count, class Work, class Needs>
  void add(BlockStage<Count, Work, Needs>& stage) {
    StageShape& shape = stage.impl_shape;
    constexpr bool whole_team = Work::whole_team;
    const std::size_t own = whole_team ? functor_scratch(stage.impl_work.body, team_size) : 0;
    const int threads = whole_team ? team_size : shape.width;
    const std::size_t bytes[2] = {shape.requested.bytes(0, threads, own),
                                  shape.requested.bytes(1, threads, 0)};
    const std::size_t reserved = Tasks<Exec, Needs>::exchange_bytes(team_size);
    check_scratch(shape.label, bytes, reserved);
    shape.threads = whole_team || shape.width > widest_packed_block
                        ? team_size
                        : std::min<int>(std::bit_ceil<unsigned>(shape.width), subgroup);
    shape.pack = team_size / shape.threads;
    shape.place_shift = std::countr_zero(std::bit_ceil<unsigned>(shape.threads));
    for (const int level : {0, 1}) shape.scratch[level] = static_cast<std::uint32_t>(bytes[level]);
    if (bytes[0] > 0)
      shape.pack =
          static_cast<int>(std::min<std::size_t>(shape.pack, (m_room - reserved) / bytes[0]));
    shape.pack = static_cast<int>(std::bit_floor<unsigned>(shape.pack));
    scratch[0] = std::max(scratch[0], reserved + shape.pack * bytes[0]);
    scratch[1] = std::max(scratch[1], shape.pack * bytes[1]);
    if constexpr (std::integral<Count>) {
      teams = std::max(teams, (stage.impl_count - 1) / shape.pack + 1);
    } else {
      teams = std::max(teams, teams_for_unknown_count);
    }
  }

  template <class Policy, class Body, TeamUse Use>
  void add(OrderedStage<Policy, Body, Use>& stage) {
    OrderedShape& shape = stage.shape;
    const Policy& policy = stage.work.policy;
    const bool whole_team =
        Use == TeamUse::AnySize || policy.team_size() < 0 || policy.team_size() == team_size;
    const int threads = whole_team ? team_size : policy.team_size();
    const std::size_t bytes[2] = {
        policy.impl_scratch().bytes(0, threads, functor_scratch(stage.work.body, threads)),
        policy.impl_scratch().bytes(1, threads, 0)};
    const std::size_t reserved = whole_team ? 0 : sizeof(Subteam::Shared);
    check_scratch(shape.label, bytes, reserved);
    const auto useful = static_cast<int>(std::min<std::int64_t>(shape.blocks, shape.max_teams));
    std::size_t side_by_side = 1;
    if (!whole_team) {
      shape.subteam_size = threads;
      shape.subteam_spacing = round_up(threads, subgroup);
      side_by_side = std::min(
          {static_cast<std::size_t>(std::min(team_size / shape.subteam_spacing, useful)),
           m_room / (reserved + bytes[0]), most_level_one / std::max<std::size_t>(bytes[1], 1)});
      shape.subteams = static_cast<int>(side_by_side);
      for (const int level : {0, 1})
        shape.scratch[level] = static_cast<std::uint32_t>(bytes[level]);
    }
    scratch[0] = std::max(scratch[0], side_by_side * (reserved + bytes[0]));
    scratch[1] = std::max(scratch[1], side_by_side * bytes[1]);
    teams = std::max(teams, (useful - 1) / static_cast<int>(side_by_side) + 1);
    shape.release = m_protocol.release_for(
        policy, std::min(useful, m_most_teams * static_cast<int>(side_by_side)));
  }

  const Protocol& m_protocol;
  int m_most_teams;
  /// Level-0 scratch for a team.
  std::size_t m_room;
};

}  // namespace Seira::Impl
