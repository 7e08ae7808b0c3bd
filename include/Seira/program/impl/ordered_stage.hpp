// SPDX-License-Identifier: Apache-2.0
#pragma once

// Ordered work as a stage of a program.

#include <Seira/ordered/impl/launch.hpp>
#include <Seira/program/impl/count.hpp>
#include <Seira/program/impl/part.hpp>

#include <algorithm>
#include <cstdint>

namespace Seira::Impl {

/// A stage must fit into one epoch.
inline constexpr std::int64_t max_stage_blocks = Protocol::last_serial;

/// How the body of an ordered stage uses its team.
enum class TeamUse : std::uint8_t {
  AsPolicySays,  ///< a user's body, which may need a launch of its own
  Subteam,       ///< it allows subteams, and on a CPU it has one thread
  AnySize,       ///< the same, and it is right with more threads than the policy names
};

/// What a crew needs to know of a piece of ordered work, apart from its body.
struct OrderedShape {
  ShortText label;
  std::int64_t blocks;
  std::uint64_t timeout_ns;
  int max_teams;
  bool mailbox_only;

  // Set for a launch.
  Release release = Release::WithFlag;
  int subteams = 0;  ///< in each team; 0 if the work takes whole teams
  int subteam_size = 0;
  int subteam_spacing = 0;            ///< from one's first thread to the next one's
  std::uint32_t scratch[2] = {0, 0};  ///< bytes a subteam
};

/// Gives the calling thread its subteam and that subteam's scratch. False if it is in none.
template <class Exec>
[[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool enter_subteam(const Crew<Exec>& crew,
                                                             const OrderedShape& shape,
                                                             Worker<Exec>& worker) {
  const int index = crew.block.team_rank() / shape.subteam_spacing;
  const int rank = crew.block.team_rank() - index * shape.subteam_spacing;
  const bool inside = index < shape.subteams && rank < shape.subteam_size;
  auto* const shared =
      static_cast<Subteam::Shared*>(crew.block.team_scratch(0).get_shmem(0)) + index;
  if (inside && rank == 0) *shared = {};
  crew.block.team_barrier();

  worker.subteam = {shared, shape.subteam_size, rank};
  const std::uint32_t reserved = shape.subteams * sizeof(Subteam::Shared);
  worker.team.narrow_scratch({reserved + index * shape.scratch[0], index * shape.scratch[1]},
                             shape.scratch);
  // Neighbouring blocks go to different teams, and so to different multiprocessors.
  worker.protocol.team += index * crew.size();
  return inside && worker.protocol.team < worker.protocol.teams;
}

/// One execution of ordered work by a crew. The crew is running as a whole, so its teams can start
/// with the blocks of their own numbers.
template <class Policy, TeamUse Use, bool Report, class Exec, class Body>
[[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool execute_in_crew(Crew<Exec>& crew,
                                                               const OrderedShape& shape,
                                                               std::int64_t blocks,
                                                               const Body& body) {
  if (blocks == 0) {
    if constexpr (Report) crew.end_reported_stage(0, 1);
    return true;
  }
  Worker<Exec> worker = crew.worker();
  Protocol& protocol = worker.protocol;
  protocol.blocks = blocks;
  // Only a user's work can have one.
  protocol.timeout_ns = Use == TeamUse::AsPolicySays ? shape.timeout_ns : 0;
  protocol.teams = static_cast<int>(Kokkos::min<std::int64_t>(
      blocks, Kokkos::min(shape.max_teams, crew.size() * Kokkos::max(shape.subteams, 1))));
  protocol.mailbox_only = shape.mailbox_only;
  protocol.release = shape.release;
  protocol.team = crew.rank;
  if (!crew.begin_ordered_stage(protocol)) return false;
  if (crew.rank >= protocol.teams) return true;
  crew.template park<Report>();

  // The body is compiled twice, so that in whole teams it pays nothing for a subteam's barriers.
  constexpr bool may_have_subteams = is_gpu<Exec> && Use != TeamUse::AnySize;
  if (!may_have_subteams || shape.subteams == 0) {
    execute_blocks<Policy>(worker, body, protocol.team);
  } else if constexpr (may_have_subteams) {
    if (enter_subteam(crew, shape, worker)) execute_blocks<Policy>(worker, body, protocol.team);
  }

  // A thread that has failed leaves the kernel, and a vote tells the rest of its team. Threads that
  // parted within the body can still pair their last barrier with the first vote, so there are two.
  protocol.name_part(shape.label, worker.health);
  crew.worker().health = worker.health;
  const bool ok = worker.health == Health::Ok && worker.team.all(true) && worker.team.all(true);
  // After a failure nothing uses the counts, but the compiler would keep the old ones for that.
  crew.template unpark<Report>();
  return ok;
}

/// Ordered work as a bound part. part.hpp describes the members.
template <class Policy, class Body, TeamUse Use>
struct OrderedStage : ProgramPart {
  using policy_type = Policy;
  using Bounds = typename Policy::launch_bounds;
  static constexpr TeamUse team_use = Use;
  static constexpr PartTraits impl_traits{
      .has_ordered_stage = true,
      .may_need_own_launch = Use == TeamUse::AsPolicySays,
      .most_threads = std::min<int>(1024, Bounds::maxTperB* std::max(1U, Bounds::minBperSM))};

  OrderedWork<Policy, Body> work;
  OrderedShape shape;

  template <class Visit>
  void impl_visit(const Visit& visit) {
    if (shape.blocks > 0) visit(*this);
  }

  [[nodiscard]] TeamNeed impl_team() const {
    const Policy& policy = work.policy;
    constexpr bool gpu = is_gpu<typename Policy::execution_space>;
    if (policy.vector_length() > 1 || policy.blocks() > max_stage_blocks ||
        (!gpu && policy.team_size() > 1)) {
      return {TeamNeed::Alone};
    }
    if (policy.team_size() < 0) return {};
    const bool fits_wider = Use != TeamUse::AsPolicySays || policy.subteams_allowed();
    return {fits_wider ? TeamNeed::Within : TeamNeed::Exactly, policy.team_size()};
  }

  template <bool Report, class Exec>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool impl_run(Crew<Exec>& crew) const {
    return execute_in_crew<Policy, Use, Report>(crew, shape, shape.blocks, work.body);
  }

  template <class Launches>
  void impl_launch(Launches& launches) const {
    launches.launch_ordered(shape.label, work);
  }
};

template <TeamUse Use, class Policy, class Body>
OrderedStage<Policy, Body, Use> stage_of(const Label& label,
                                         const OrderedWork<Policy, Body>& work) {
  const Policy& policy = work.policy;
  return {
      {},
      work,
      {text_or_place(label), policy.blocks(), static_cast<std::uint64_t>(policy.timeout().count()),
       policy.max_teams(), policy.mailbox_only()}};
}

/// Ordered work whose size the device reads from a View. Its policy is that of the largest size,
/// and its body has `blocks_for(size)` and takes the size after the block.
template <class Stage, class Count>
struct CountedStage : Stage {
  Count count;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t impl_first_count() const {
    return peek_count(count);
  }

  template <bool Report, class Exec>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool impl_run(Crew<Exec>& crew) const {
    int size = 0;
    if (!read_count(crew, count, this->shape.label, size)) return false;
    const auto& body = this->work.body;
    return execute_in_crew<typename Stage::policy_type, Stage::team_use, Report>(
        crew, this->shape, body.blocks_for(size),
        [&](const OrderedMember<Exec>& block) { body(block, size); });
  }
};

/// What `ordered_stage` returns.
template <class Policy, class Body>
struct UnboundOrderedStage : ProgramPart {
  Label label;
  OrderedWork<Policy, Body> work;

  void impl_describe(Uses& uses) const {
    if (work.policy.blocks() > 0) uses.search(work.body, &label);
  }

  template <class Exec>
  [[nodiscard]] auto impl_bind(Binding<Exec>& /*binding*/) const {
    require_ordered_work<Exec, Policy, Body>();
    return stage_of<TeamUse::AsPolicySays>(label, work);
  }
};

}  // namespace Seira::Impl
