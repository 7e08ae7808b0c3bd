// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/ordered/parallel_for.hpp>
#include <Seira/program/control.hpp>
#include <Seira/program/impl/plan.hpp>
#include <Seira/program/stage.hpp>

#include <limits>

namespace Seira {

struct RunOptions {
  /// Limits the resident teams. It changes no result.
  int max_teams = std::numeric_limits<int>::max();
};

/// Runs a program as one launch, after the work already on the instance. The host waits only for a
/// host instance. A failure is reported like that of any ordered kernel.
template <OrderedSpace Exec, Program Root>
void run(const Instance<Exec>& instance, const Label& label, const Root& program,
         const RunOptions& options = {}) {
  const Impl::Call call{"run", label};
  Impl::Queue& queue = Impl::queue_of(instance);
  const Impl::Operation operation(queue, call);
  const Impl::CheckScope checked(queue, call, [&](Impl::Uses& uses) { uses.search(program); });
  Impl::ProgramKernel<Exec, Root> kernel{program, nullptr};
  const Impl::ProgramPlan<Exec> plan(Impl::InstanceAccess::exec(instance), kernel.root);
  OrderedPolicy<Exec> policy(plan.teams, plan.team_size);
  policy.set_max_teams(options.max_teams);
  for (const int level : {0, 1})
    policy.set_scratch_size(level, Kokkos::PerTeam(plan.scratch[level]));
  kernel.board = static_cast<Impl::CrewBoard*>(
      Impl::Workspace::of(queue, call).launch_memory(Impl::CrewBoard::bytes(plan.teams), call));
  Seira::parallel_for(instance, label, policy, kernel);
}

}  // namespace Seira
