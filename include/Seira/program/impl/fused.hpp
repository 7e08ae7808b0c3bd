// SPDX-License-Identifier: Apache-2.0
#pragma once

// A program as one kernel.

#include <Seira/program/impl/crew.hpp>
#include <Seira/program/impl/launcher.hpp>
#include <Seira/program/impl/part.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace Seira::Impl {

/// The most threads that a program's kernel must leave registers for; 0 sets no bound.
constexpr int bound_on_threads(const PartTraits& traits) {
  // A team stage may name any team size, so beside one, a bound must allow them all.
  if (traits.most_threads > 0) return traits.has_team_stage ? 1024 : traits.most_threads;
  // With no bound at all, nvcc fits more teams by making a body's loads wait for each other. Stages
  // that overlap are bound by latency, and so lose by that.
  const bool usual_teams = !traits.has_team_stage && !traits.has_ordered_stage;
  return traits.overlaps && usual_teams ? usual_threads : 0;
}

template <class Root>
struct FusedJob {
  static constexpr bool overlaps = Root::impl_traits.overlaps;
  static constexpr bool takes_serials = Root::impl_traits.has_ordered_stage;
  static constexpr bool has_pure = Root::impl_traits.has_pure_predicate && !overlaps;
  static constexpr bool has_loop = Root::impl_traits.has_loop;
  static constexpr int most_threads = bound_on_threads(Root::impl_traits);
  using Bounds = std::conditional_t<most_threads == 0, Kokkos::LaunchBounds<>,
                                    Kokkos::LaunchBounds<most_threads, 1>>;

  Root root;
  CrewSetup setup = {};

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Worker<Exec>& worker, const Arrival& arrival) const {
    if (arrival.ticket >= static_cast<Word>(worker.protocol.blocks)) return;
    // The launch has these already. As constants, they keep the crew's many waits short.
    worker.protocol.release = Release::WithFlag;
    worker.protocol.timeout_ns = 0;
    Crew<Exec, overlaps, takes_serials, has_pure, has_loop> crew(worker, setup,
                                                                 static_cast<int>(arrival.ticket));
    if (!crew.assemble(arrival)) return;

    // The chief tells the next launch how many serial numbers are used. After a failure it cannot
    // know how far other teams came, so until the end it says that all are.
    const auto leave_word = [&](Word used) {
      if (!takes_serials || crew.rank != 0 || !worker.is_leader()) return;
      Device::store_relaxed(&worker.protocol.control->turns[1 - arrival.turn].used_serials, used);
    };
    leave_word(Protocol::last_serial);
    if (!root.impl_run(crew)) return;
    leave_word(crew.used_serials());
    crew.dismiss();
    crew.check_before_waiting();
  }
};

/// Divides so many bytes of `memory` among what a crew shares.
std::size_t crew_bytes(const KernelPlan& plan, int loops);
CrewSetup set_up_crew(char* memory, const KernelPlan& plan, int loops);

/// The job's stages are laid out as the plan says.
template <class Exec, class Root>
void launch_fused(const Launcher<Exec>& launcher, int loops, const KernelPlan& plan,
                  FusedJob<Root>& job) {
  Workspace& workspace = launcher.framer.workspace();
  job.setup =
      set_up_crew(workspace.launch_memory(crew_bytes(plan, loops), launcher.call), plan, loops);
  PooledMemory large_scratch;
  char* const level_one = workspace.level_one(level_one_bytes<Exec>(plan, launcher.max_teams),
                                              large_scratch, launcher.call);
  launcher.template pack<typename FusedJob<Root>::Bounds>(
      job, launcher.frame(plan, plan.teams, level_one), plan.shape,
      [&](const KernelCall& call, PooledMemory /*memory*/) { launcher.launch(call, nullptr); });
}

}  // namespace Seira::Impl
