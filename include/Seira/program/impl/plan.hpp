// SPDX-License-Identifier: Apache-2.0
#pragma once

// Chooses the teams of a program's kernels, lays its stages out in them, and chooses between one
// kernel and several. It sees stages and kernels without their types, and so is compiled once.

#include <Seira/program/impl/team_needs.hpp>
#include <Seira/program/run_options.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace Seira::Impl {

/// What one kernel can have on an instance; see `TeamLaunch`.
class KernelLimits {
 public:
  KernelLimits() = default;
  KernelLimits(const KernelLimits&) = delete;
  KernelLimits& operator=(const KernelLimits&) = delete;
  virtual ~KernelLimits() = default;

  int subgroup = 1;
  int concurrency = 1;
  std::size_t level_one = 0;
  bool has_graphs = false;
  const Protocol* protocol = nullptr;

  /// The most teams of a kernel that waits for something outside it, on a GPU that so many
  /// processes share.
  [[nodiscard]] virtual int waiting_teams(int processes) const = 0;
  [[nodiscard]] virtual int most_threads() const = 0;
  [[nodiscard]] virtual std::size_t room(TeamShape shape) const = 0;
  [[nodiscard]] virtual int resident_teams(TeamShape shape, std::size_t level_zero) const = 0;
};

/// A bound stage, which must outlive this.
struct AnyStage {
  template <class Stage>
  AnyStage(Stage& its_stage, const ShortText& its_label)
      : stage(&its_stage),
        lay_out([](void* erased, const TeamPlan& plan) {
          return static_cast<Stage*>(erased)->impl_lay_out(plan);
        }),
        label(&its_label),
        needs(its_stage.impl_needs()),
        is_ordered(Stage::impl_traits.has_ordered_stage),
        may_abort(Stage::impl_traits.may_abort),
        needs_subgroups(Stage::impl_traits.has_range_stage || (may_abort && !is_ordered)) {}

  void* stage;
  Footprint (*lay_out)(void*, const TeamPlan&);
  const ShortText* label;
  TeamNeeds needs;
  bool is_ordered;
  bool may_abort;
  /// Even in a kernel of its own.
  bool needs_subgroups;
  /// How often it is likely to run.
  double times = 1;
};

/// The shape of a bound program.
struct Survey {
  std::vector<AnyStage> stages;
  /// How many of each are likely, if its stages have kernels of their own.
  double kernels = 0;
  double decisions = 0;
  bool has_decision = false;
  /// Why it cannot be one kernel, since the host must submit a stage; otherwise empty.
  std::string foreign_stage;
  /// A stage needs the host at each trip, so no graph can hold it; the host may also wait there.
  bool has_host_step = false;
  bool host_waits = false;
  /// If a stage waits for something outside the program: how many processes share the GPU. Else 0.
  int waiting_processes = 0;

  template <class Stage>
  void stage(Stage& bound, const ShortText& label, double times, int its_kernels = 1) {
    stages.emplace_back(bound, label).times = times;
    kernels += times * its_kernels;
  }

  void foreign(const ShortText& label, double times) { foreign(label, times, "is a submit_stage"); }

  /// For `Separate::host_step`. `cause` continues a sentence that begins with the stage's name.
  void host_step(const ShortText& label, double times, const char* cause, bool waits) {
    foreign(label, times, cause);
    has_host_step = true;
    host_waits = host_waits || waits;
  }

  void decision(double times) {
    decisions += times;
    has_decision = true;
  }

 private:
  void foreign(const ShortText& label, double times, const char* cause) {
    if (foreign_stage.empty()) foreign_stage = "stage \"" + label.str() + "\" " + cause;
    kernels += times;
  }
};

struct KernelPlan {
  TeamShape shape;
  Footprint footprint;
  /// Before the user's limit. 0 means that there is nothing to launch.
  int teams = 0;
  int resident_teams = 0;
  /// See `CrewSetup`.
  int reserve = 0;
  /// See `OwnLaunch::wave`.
  bool in_waves = false;
};

struct RunPlan {
  /// Never `Automatic`.
  RunMode mode = RunMode::Fused;
  bool as_graph = false;
  /// If it is fused.
  KernelPlan kernel = {};
};

/// `limits` are those of the fused kernel. If that is chosen, the stages are laid out in it. A
/// `prepared` program pays for a graph only once.
RunPlan plan_run(const Survey& survey, const KernelLimits& limits, RunMode wanted, bool prepared,
                 const Call& call);

/// Whether stages over ranges, which share a barrier, are so small that they should share a kernel.
bool is_small_stage(const AnyStage& stage, const KernelLimits& limits);

/// Lays a stage out in a kernel of its own, or throws if no team can hold it.
KernelPlan plan_own_kernel(const AnyStage& stage, const KernelLimits& limits);

}  // namespace Seira::Impl
