// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/ordered/impl/execute.hpp>
#include <Seira/program/impl/tuning.hpp>

#include <cstdint>

namespace Seira::Impl {

/// A thread and its team, as a stage sees them in a crew or in a kernel of its own.
template <class Exec>
class Site {
 public:
  KOKKOS_FORCEINLINE_FUNCTION explicit Site(Worker<Exec>& its_worker) : worker(its_worker) {
    const auto member = worker.team.member(0, 1);
    // What is computed from it then takes no register between stages.
    thread =
        Device::from_here(member.team_rank()) * Device::vector_length() + Device::vector_lane();
    threads = member.team_size() * Device::vector_length();
  }

  Worker<Exec>& worker;
  /// Vector lanes count as threads.
  int thread;
  int threads;

  /// The start of the team's scratch.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION char* scratch(int level) const {
    return static_cast<char*>(worker.team.member(0, 1).team_scratch(level).get_shmem(0));
  }

  KOKKOS_FORCEINLINE_FUNCTION void barrier() const {
    if constexpr (is_gpu<Exec>) {
      Device::team_barrier();
    } else {
      (void)worker.team.all(true);
    }
  }

  /// A barrier that tells whether no thread of the team has seen the run fail. These threads never
  /// part ways, so it needs none of the care of `OrderedMember::all`.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool team_ok() const {
    const bool ok = worker.health == Health::Ok;
    return is_gpu<Exec> ? Device::whole_team_votes(ok) : worker.team.all(ok);
  }

  /// The same, after a look at whether another team has failed the run.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool run_ok() const {
    if (thread == 0 && worker.health == Health::Ok && worker.protocol.has_failed())
      worker.health = Health::Failed;
    return team_ok();
  }

  /// Calls `run(task)` for every `step`-th task from `first` on, while that returns true. Where a
  /// task `MayAbort`, it also stops soon after any team's abort.
  template <bool MayAbort, class Run>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool for_tasks(unsigned first, unsigned step,
                                                           unsigned tasks, const Run& run) const {
    // Most stages are over before the first look, and so never wait for one.
    [[maybe_unused]] unsigned round = tasks_between_checks - 4;
    SEIRA_NO_UNROLL
    for (unsigned task = first; task < tasks; task += step) {
      if constexpr (MayAbort && is_gpu<Exec>) {
        if (round++ % tasks_between_checks == 0 && !run_ok()) return false;
      }
      if (!run(task)) return false;
    }
    return true;
  }
};

/// How the units of a stage, such as its blocks or indices, are grouped into tasks. A task is what
/// a GPU's team does side by side, or one CPU thread's share.
struct Split {
  std::uint64_t units = 0;
  /// Units a task.
  std::uint64_t grain = 1;
  unsigned tasks = 0;

  /// `Size` is 32 bits wide where a GPU divides.
  template <class Size>
  [[nodiscard]] static KOKKOS_FORCEINLINE_FUNCTION Split of(Size units, Size grain) {
    return {units, grain, units == 0 ? 0 : static_cast<unsigned>((units - 1) / grain + 1)};
  }

  template <class Size>
  [[nodiscard]] static KOKKOS_FORCEINLINE_FUNCTION Split into(Size units, Size shares) {
    return of<Size>(units, units == 0 ? 1 : (units - 1) / shares + 1);
  }
};

}  // namespace Seira::Impl
