// SPDX-License-Identifier: Apache-2.0
#pragma once

// A stage in a kernel of its own. The stage has `impl_run_alone(worker, arrival, launch)`.

#include <Seira/program/impl/site.hpp>

#include <cstdint>

namespace Seira::Impl {

/// What such a stage gets from its launch.
struct OwnLaunch {
  /// The copy that the kernel before it made of a count in a View, which the stage may change.
  const std::int64_t* count = nullptr;
  char* partials = nullptr;
  /// How many partial results a reduction has at most. Unlike the number of teams, no option
  /// changes it.
  unsigned groups = 1;
  /// An earlier kernel of the run may have failed.
  bool after_abort = false;
  /// The teams that fit at once, if the launch has several times as many and they must loop; else
  /// 0.
  unsigned wave = 0;

  /// Calls `run(task)` for a team's tasks. Each wave takes half of what is left, so the last teams
  /// are short, and the GPU stays full until the end.
  template <bool MayAbort, class Exec, class Run>
  KOKKOS_FORCEINLINE_FUNCTION void for_own_tasks(const Site<Exec>& site, unsigned rank,
                                                 unsigned tasks, const Run& run) const {
    auto step = static_cast<unsigned>(site.worker.protocol.teams);
    unsigned first = rank;
    if (wave > 0) {
      const unsigned number = rank / wave;
      const unsigned rounds = (tasks + wave - 1) / wave;
      first = (rounds - (rounds >> number)) * wave + (rank - number * wave);
      if (rank + wave < step)
        tasks = Kokkos::min(tasks, (rounds - (rounds >> (number + 1))) * wave);
      step = wave;
    }
    (void)site.template for_tasks<MayAbort>(first, step, tasks, [&](unsigned task) {
      run(task);
      return true;
    });
  }
};

template <class Stage>
struct OwnJob {
  static constexpr bool unordered = !Stage::impl_traits.has_ordered_stage;

  Stage stage;
  OwnLaunch launch;

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Worker<Exec>& worker, const Arrival& arrival) const {
    stage.impl_run_alone(worker, arrival, launch);
  }
};

/// Calls `work` unless the run has failed. On a CPU, a thread that throws keeps the barriers of the
/// others company.
template <bool MayAbort, class Exec, class Work>
KOKKOS_FORCEINLINE_FUNCTION void unless_failed(const Site<Exec>& site,
                                               [[maybe_unused]] bool may_have_failed,
                                               const Work& work) {
  Worker<Exec>& worker = site.worker;
  if constexpr (!is_gpu<Exec>) {
    if (!site.run_ok()) return;
    KOKKOS_IF_ON_HOST((catch_into(worker, 0, work); (void)worker.leave();))
  } else if constexpr (MayAbort) {
    if (site.run_ok()) work();
  } else {
    // The word cannot change during this kernel, so a cached load gives every thread the same.
    if (!may_have_failed || worker.protocol.control->failed.word != worker.protocol.launch) work();
  }
}

}  // namespace Seira::Impl
