// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/ordered/parallel_for.hpp>
#include <Seira/program/control.hpp>
#include <Seira/program/impl/run.hpp>
#include <Seira/program/kokkos_stages.hpp>
#include <Seira/program/ordered_stage.hpp>
#include <Seira/program/run_options.hpp>
#include <Seira/program/stage.hpp>
#include <Seira/program/submit_stage.hpp>

namespace Seira {

/// Runs a program after the work already on the instance: as one kernel where its stages are short,
/// and as a kernel for each where they are large or cannot share a team. The host waits only for a
/// host instance, or if the run is `RunMode::HostDriven`. A failure is reported like that of any
/// ordered kernel.
template <OrderedSpace Exec, Program Root>
void run(const Instance<Exec>& instance, const Label& label, const Root& program,
         const RunOptions& options = {}) {
  (void)Impl::run_program(instance, {"run", label}, program, options, true);
}

/// The mode that `run` takes with these arguments, which is the same every time and never
/// `Automatic`. It runs nothing, and throws if `run` would refuse the program.
template <OrderedSpace Exec, Program Root>
[[nodiscard]] RunMode run_mode(const Instance<Exec>& instance, const Root& program,
                               const RunOptions& options = {}, const Label& label = "") {
  return Impl::run_program(instance, {"run_mode", label}, program, options, false).mode;
}

}  // namespace Seira
