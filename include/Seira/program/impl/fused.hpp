// SPDX-License-Identifier: Apache-2.0
#pragma once

// A program as one kernel.

#include <Seira/program/impl/plan.hpp>

#include <cstdint>
#include <optional>
#include <type_traits>

namespace Seira::Impl {

template <class Root>
struct ProgramJob {
  Root root;
  CrewBoard* board = nullptr;

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Worker<Exec>& worker, const Arrival& arrival) const {
    if (arrival.ticket >= static_cast<Word>(worker.protocol.blocks)) return;
    // The launch has these already. As constants, they keep the crew's many waits short.
    worker.protocol.release = Release::WithFlag;
    worker.protocol.timeout_ns = 0;
    const OrderedMember<Exec> block(worker, static_cast<std::int64_t>(arrival.ticket));
    Crew<Exec> crew(block, board);
    crew.assemble(arrival);

    // The chief tells the next launch how many serial numbers are used. After a failure it cannot
    // know how far other teams came, so until the end it says that all are.
    const auto leave_word = [&](Word used) {
      if (!takes_serials || crew.rank != 0 || !worker.is_leader()) return;
      Device::store_relaxed(&worker.protocol.control->turns[1 - arrival.turn].used_serials, used);
    };
    leave_word(Protocol::last_serial);
    if (root.template impl_run<overlaps>(crew)) leave_word(crew.used_serials());
  }

  static constexpr bool overlaps = Root::impl_traits.overlaps;
  static constexpr bool takes_serials = Root::impl_traits.has_ordered_stage;
};

/// The most threads that a program's kernel must leave registers for; 0 sets no bound.
constexpr int bound_on_threads(const PartTraits& traits) {
  // A team stage may name any team size, so beside one, a bound must allow them all.
  if (traits.most_threads > 0) return traits.has_team_stage ? 1024 : traits.most_threads;
  // With no bound at all, nvcc fits more teams by making a body's loads wait for each other. Stages
  // that overlap are bound by latency, and so lose by that.
  const bool usual_teams = !traits.has_team_stage && !traits.has_ordered_stage;
  return traits.overlaps && usual_teams ? usual_team_size : 0;
}

template <class Root, int Threads = bound_on_threads(Root::impl_traits)>
using ProgramBounds =
    std::conditional_t<Threads == 0, Kokkos::LaunchBounds<>, Kokkos::LaunchBounds<Threads, 1>>;

/// Runs a bound program as one launch, within an `Operation` that the caller holds. False, with
/// nothing launched, if its stages cannot share a kernel. `launch` is as for `launch_kernel`.
template <class Exec, class Root>
[[nodiscard]] bool launch_fused(const Instance<Exec>& instance, const Call& call, const Root& root,
                                int max_teams, Word launch) {
  const Exec& exec = InstanceAccess::exec(instance);
  PersistentKernel<Exec, ProgramJob<Root>> kernel{{root}};
  kernel.describe = describe_run_failure;
  const std::optional<int> team_size = shared_team_size<Exec>(kernel.job.root);
  if (!team_size) return false;
  if constexpr (is_gpu<Exec> && Root::impl_traits.may_need_own_launch) {
    int largest = 0;
    run_kernel(exec, true, call,
               [&] { largest = largest_team<ProgramBounds<Root>>(exec, as_launched(kernel)); });
    if (*team_size > largest) return false;
  }

  Workspace& workspace = Workspace::of(queue_of(instance), call);
  const ProgramPlan<Exec> plan(exec, workspace.protocol(), kernel.job.root, *team_size);
  OrderedPolicy<Exec, ProgramBounds<Root>> policy(plan.teams, plan.team_size);
  policy.set_max_teams(max_teams);
  for (const int level : {0, 1})
    policy.set_scratch_size(level, Kokkos::PerTeam(plan.scratch[level]));
  kernel.job.board =
      static_cast<CrewBoard*>(workspace.launch_memory(CrewBoard::bytes(plan.teams), call));
  launch_kernel(instance, call, policy, kernel, launch);
  return true;
}

}  // namespace Seira::Impl
