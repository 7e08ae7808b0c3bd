// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/program/impl/fused.hpp>
#include <Seira/program/impl/separate.hpp>

#include <utility>
#include <vector>

namespace Seira::Impl {

/// Plans a run of a program, and submits it if `submits`. It returns the mode.
template <class Exec, class Root>
RunMode run_program(const Instance<Exec>& instance, const Call& call, const Root& program,
                    const RunOptions& options, bool submits) {
  using Job = FusedJob<Bound<Root, Exec>>;
  Queue& queue = queue_of(instance);
  (void)positive_size(call, "team limit", options.max_teams, 0);
  std::vector<UseOrder*> objects;
  program.impl_list_objects(objects);
  const OrderedUse use(queue, std::move(objects), call);
  const CallScope scope(queue, call, [&](Uses& uses) {
    if (submits) program.impl_describe(uses);
  });
  Binding<Exec> binding(instance, call);
  Job job{program.impl_bind(binding)};

  const Launcher<Exec> launcher(instance, call, options.max_teams);
  Survey survey;
  job.root.impl_visit(survey, 1);
  const typename Launcher<Exec>::Limits limits(
      launcher, Launcher<Exec>::template entry<Job, typename Job::Bounds>());
  const RunPlan plan = plan_run(survey, limits, options.mode, call);
  if (plan.mode == RunMode::Fused) {
    if (submits) launch_fused(launcher, binding, plan.kernel, job);
  } else {
    Separate<Exec> separate(launcher, binding);
    separate.rehearse(job.root);
    if (submits) separate.run(job.root, plan);
  }
  return plan.mode;
}

}  // namespace Seira::Impl
