// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/ordered/parallel_for.hpp>
#include <Seira/program/control.hpp>
#include <Seira/program/impl/run.hpp>
#include <Seira/program/ordered_stage.hpp>
#include <Seira/program/stage.hpp>

#include <limits>

namespace Seira {

struct RunOptions {
  /// Limits the resident teams. It changes no result.
  int max_teams = std::numeric_limits<int>::max();
};

/// Runs a program as one launch, after the work already on the instance. The host waits only for a
/// host instance. A failure is reported like that of any ordered kernel.
///
/// The exception is a program with an `ordered_stage`, or a `wavefront_stage` of tiles, whose team
/// cannot share a kernel with the other stages; docs/programs.md says when. It gives the same
/// results as several launches, and the host waits for the instance at each predicate and at each
/// trip count in a View. Such a wait throws the failures of all launches before it, and the run
/// then stops.
template <OrderedSpace Exec, Program Root>
void run(const Instance<Exec>& instance, const Label& label, const Root& program,
         const RunOptions& options = {}) {
  Impl::run_program(instance, {"run", label}, program, options.max_teams);
}

}  // namespace Seira
