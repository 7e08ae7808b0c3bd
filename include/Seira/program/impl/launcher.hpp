// SPDX-License-Identifier: Apache-2.0
#pragma once

// Makes the kernels of one run, within an `Operation` that the caller holds.

#include <Seira/backend/graph.hpp>
#include <Seira/ordered/impl/launch.hpp>
#include <Seira/program/impl/faults.hpp>
#include <Seira/program/impl/plan.hpp>

#include <algorithm>
#include <cstddef>
#include <string>
#include <type_traits>

namespace Seira::Impl {

template <class Exec>
class Limits final : public KernelLimits {
  using Launch = TeamLaunch<Exec>;

 public:
  Limits(const Instance<Exec>& instance, const Call& call, const void* entry)
      : m_exec(InstanceAccess::exec(instance)),
        m_entry(entry),
        m_workspace(Workspace::of(queue_of(instance), call)) {
    subgroup = Subgroup<Exec>::size;
    concurrency = concurrency_of(m_exec);
    level_one = static_cast<std::size_t>(Kokkos::TeamPolicy<Exec>::scratch_size_max(1));
    has_graphs = Impl::has_graphs<Exec>;
    protocol = &m_workspace.protocol();
  }

  [[nodiscard]] int waiting_teams(int processes) const override {
    if (!is_gpu<Exec>) return concurrency;
    return m_workspace.waiting_share().teams(Launch::multiprocessors(m_exec) / processes);
  }
  [[nodiscard]] int most_threads() const override { return Launch::most_threads(m_exec, m_entry); }
  [[nodiscard]] std::size_t room(TeamShape shape) const override {
    return Launch::room(m_exec, m_entry, shape) / 16 * 16;
  }
  [[nodiscard]] int resident_teams(TeamShape shape, std::size_t level_zero) const override {
    return Launch::resident_teams(m_exec, {m_entry, nullptr, 1, shape, {{level_zero, 0}}});
  }

 private:
  const Exec& m_exec;
  const void* m_entry;
  Workspace& m_workspace;
};

/// The bytes of level-1 scratch that a kernel needs from the pool.
template <class Exec>
std::size_t level_one_bytes(const KernelPlan& plan, int max_teams) {
  if (!TeamBackend<Exec>::own_level_one) return 0;
  return plan.footprint.scratch[1] * std::min(plan.teams, max_teams);
}

template <class Exec>
class Launcher {
  using Launch = TeamLaunch<Exec>;

  template <class Job>
  using Kernel =
      PersistentKernel<Exec, std::conditional_t<needs_upload<Exec, Job>, UploadedJob<Job>, Job>>;

 public:
  Launcher(const Instance<Exec>& its_instance, const Call& its_call, int its_max_teams,
           Recording* own = nullptr)
      : instance(its_instance),
        call(its_call),
        max_teams(its_max_teams),
        framer(its_instance, its_call, describe_run_failure, own) {}

  const Instance<Exec>& instance;
  const Call& call;
  const int max_teams;
  const Framer<Exec> framer;

  [[nodiscard]] const Exec& exec() const { return InstanceAccess::exec(instance); }

  template <class Job, class Bounds>
  static const void* entry(const Instance<Exec>& on) {
    return Launch::template entry<Kernel<Job>, Bounds>(InstanceAccess::exec(on));
  }

  /// For a kernel whose teams draw `blocks` tickets.
  [[nodiscard]] KernelFrame<Exec> frame(const KernelPlan& plan, std::int64_t blocks,
                                        char* level_one) const {
    const auto& bytes = plan.footprint.scratch;
    return framer.frame(blocks, std::min(plan.teams, max_teams), plan.resident_teams,
                        {{bytes[0], bytes[1]}, level_one});
  }

  /// Calls `send(call, memory)`, where `memory` must live until the call is submitted.
  template <class Bounds, class Job, class Send>
  void pack(const Job& job, const KernelFrame<Exec>& frame, TeamShape shape,
            const Send& send) const {
    KernelCall packed{entry<Job, Bounds>(instance), nullptr, frame.protocol.teams, shape,
                      frame.scratch};
    if constexpr (needs_upload<Exec, Job>) {
      PooledMemory copy = upload(queue_of(instance), &job, sizeof(Job), call);
      const Kernel<Job> kernel{{&job, static_cast<const Job*>(copy.data())}, frame};
      packed.kernel = &kernel;
      send(packed, std::move(copy));
    } else {
      const Kernel<Job> kernel{job, frame};
      packed.kernel = &kernel;
      send(packed, PooledMemory());
    }
  }

  /// Kokkos Tools see the run's label, and after it that of the `stage`, which may be null.
  void launch(const KernelCall& packed, const ShortText* stage) const {
    const bool named = stage != nullptr && Kokkos::Tools::profileLibraryLoaded();
    const std::string& label = call.label.text();
    run_kernel<void>(instance, true, call, [&] {
      Launch::launch(exec(), named ? label + "/" + stage->str() : label, packed);
    });
    framer.throw_host_failure();
  }
};

}  // namespace Seira::Impl
