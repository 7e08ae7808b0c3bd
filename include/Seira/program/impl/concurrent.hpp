// SPDX-License-Identifier: Apache-2.0
#pragma once

// Independent parts. Stages that have a known count and no result share one barrier, and their
// tasks are dealt out together. Sequences go in step, first stage with first stage. All else runs
// one part after another. part.hpp describes the members.

#include <Seira/program/impl/control.hpp>
#include <Seira/program/impl/many.hpp>
#include <Seira/program/impl/own_kernel.hpp>
#include <Seira/program/impl/team_needs.hpp>

#include <algorithm>
#include <cstdint>
#include <vector>

namespace Seira::Impl {

/// Once bound, such a part is a stage with `impl_tasks()` and `impl_run_task(site, task)`.
template <class Part>
concept SharesBarrier = Part::impl_shares_barrier;

/// What the stages that are made of other stages' tasks share. `Self` has `impl_run_task`.
template <class Self>
// NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): the stages are aggregates
struct SharedStage {
  unsigned tasks = 0;
  bool has_scratch = false;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION unsigned impl_tasks() const { return tasks; }

  template <class Crew>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool impl_run(Crew& crew) const {
    crew.skip_stage();
    if (tasks == 0) return true;
    if (!crew.begin_stage(tasks)) return false;
    const auto site = crew.site();
    return site.template for_tasks<Self::impl_traits.may_abort>(crew.rank, crew.size(), tasks,
                                                                [&](unsigned task) {
                                                                  run_task(site, task);
                                                                  return true;
                                                                });
  }

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void impl_run_alone(Worker<Exec>& worker, const Arrival& arrival,
                                                  const OwnLaunch& launch) const {
    const Site<Exec> site(worker);
    unless_failed<Self::impl_traits.may_abort>(site, launch.after_abort, [&] {
      launch.for_own_tasks<Self::impl_traits.may_abort>(
          site, static_cast<unsigned>(arrival.ticket), tasks,
          [&](unsigned task) { run_task(site, task); });
    });
  }

 protected:
  Footprint adopt(const Footprint& all, const ShortText& label) {
    if (all.tasks > max_count)
      Call{"run", label.str()}.fail("the concurrent parts need more than 2^31 - 1 teams");
    tasks = static_cast<unsigned>(all.tasks);
    has_scratch = all.scratch[0] + all.scratch[1] > all.reserved;
    return all;
  }

 private:
  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void run_task(const Site<Exec>& site, unsigned task) const {
    static_cast<const Self&>(*this).impl_run_task(site, task);
    // The next task may divide the scratch in another way.
    if (has_scratch) site.barrier();
  }
};

template <class First, class Second>
struct BoundPair : Parts<First, Second>, SharedStage<BoundPair<First, Second>> {
  using Bounds = Kokkos::LaunchBounds<>;

  [[nodiscard]] const ShortText& impl_label() const { return this->first.impl_label(); }

  template <class Survey>
  void impl_visit(Survey& survey, double times) {
    survey.stage(*this, impl_label(), times, 2);
  }

  [[nodiscard]] TeamNeeds impl_needs() const {
    TeamNeeds needs = this->first.impl_needs();
    needs.add(this->second.impl_needs());
    return needs;
  }

  Footprint impl_lay_out(const TeamPlan& plan) {
    Footprint all = this->first.impl_lay_out(plan);
    all.add(this->second.impl_lay_out(plan));
    return this->adopt(all, impl_label());
  }

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void impl_run_task(const Site<Exec>& site, unsigned task) const {
    if (task < this->first.impl_tasks()) {
      this->first.impl_run_task(site, task);
    } else {
      this->second.impl_run_task(site, task - this->first.impl_tasks());
    }
  }

  /// Large parts get their own registers and teams, and small ones save a launch.
  template <class Separate>
  void impl_launch(Separate& separate) const {
    if (separate.is_small(*this)) return separate.stage(*this, impl_label());
    this->first.impl_launch(separate);
    this->second.impl_launch(separate);
  }
};

template <class First, class Second>
struct Pair : Parts<First, Second> {
  static constexpr bool impl_shares_barrier = true;

  template <class Exec>
  [[nodiscard]] auto impl_bind(Binding<Exec>& binding) const {
    return BoundPair<Bound<First, Exec>, Bound<Second, Exec>>{
        {this->first.impl_bind(binding), this->second.impl_bind(binding)}, {}};
  }
};

template <class Exec, class Part>
struct BoundBatch : ProgramPart, SharedStage<BoundBatch<Exec, Part>> {
  static constexpr PartTraits impl_traits = Part::impl_traits;
  using Bounds = typename Part::Bounds;

  SharedArray<Part> parts;
  /// The first task of each part.
  SharedArray<unsigned> starts;
  unsigned count;
  /// The tasks of a part, if all have as many; otherwise 0.
  unsigned tasks_each = 0;

  [[nodiscard]] const ShortText& impl_label() const {
    static const ShortText none;
    return count > 0 ? parts.on_host[0].impl_label() : none;
  }

  template <class Survey>
  void impl_visit(Survey& survey, double times) {
    if (count > 0) survey.stage(*this, impl_label(), times);
  }

  [[nodiscard]] TeamNeeds impl_needs() const {
    TeamNeeds needs;
    for (unsigned i = 0; i < count; ++i) needs.add(parts.on_host[i].impl_needs());
    return needs;
  }

  Footprint impl_lay_out(TeamPlan plan) {
    // A CPU's threads take whole parts, if that loads them evenly.
    if (!is_gpu<Exec> && (count % plan.shares == 0 || count / plan.shares >= 8)) plan.shares = 1;
    Footprint all;
    for (unsigned i = 0; i < count; ++i) {
      starts.on_host[i] = static_cast<unsigned>(all.tasks);
      const Footprint own = parts.on_host[i].impl_lay_out(plan);
      tasks_each = i == 0 || own.tasks == tasks_each ? static_cast<unsigned>(own.tasks) : 0;
      all.add(own);
    }
    return this->adopt(all, impl_label());
  }

  KOKKOS_FORCEINLINE_FUNCTION void impl_run_task(const Site<Exec>& site, unsigned task) const {
    unsigned part = 0;
    unsigned start = 0;
    if (tasks_each > 0) {
      part = task / tasks_each;
      start = part * tasks_each;
    } else {
      for (unsigned end = count; end - part > 1;) {
        const unsigned middle = (part + end) / 2;
        (starts.for_kernels[middle] <= task ? part : end) = middle;
      }
      start = starts.for_kernels[part];
    }
    parts.for_kernels[part].impl_run_task(site, task - start);
  }

  template <class Separate>
  void impl_launch(Separate& separate) const {
    if constexpr (impl_traits.has_team_stage) {
      if (!impl_needs().shared(Subgroup<Exec>::size, usual_threads)) {
        for (unsigned i = 0; i < count; ++i) parts.on_host[i].impl_launch(separate);
        return;
      }
    }
    separate.stage(*this, impl_label());
  }
};

template <class Part>
struct Batch : PartVector<Part> {
  static constexpr bool impl_shares_barrier = true;
  using PartVector<Part>::PartVector;

  template <class Exec>
  [[nodiscard]] auto impl_bind(Binding<Exec>& binding) const {
    const auto count = static_cast<unsigned>(this->parts->size());
    return BoundBatch<Exec, Bound<Part, Exec>>{
        {}, {}, this->bind_all(binding), binding.share(std::vector<unsigned>(count)), count};
  }
};

/// A part across whose ends `after` names no blocks, because other parts may run there.
template <class Part>
struct Isolated : Parts<Part> {
  template <class Exec>
  [[nodiscard]] auto impl_bind(Binding<Exec>& binding) const {
    return Isolated<Bound<Part, Exec>>{{this->first.impl_bind(binding)}};
  }

  template <class Crew>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool impl_run(Crew& crew) const {
    crew.skip_stage();
    const bool ok = this->first.impl_run(crew);
    crew.skip_stage();
    return ok;
  }

  template <class Separate>
  void impl_launch(Separate& separate) const {
    this->first.impl_launch(separate);
  }
};

template <class Part>
Isolated<Part> isolated(const Part& part) {
  return {{part}};
}

template <class Left, class Right>
auto side_by_side(const Left& left, const Right& right) {
  if constexpr (is_sequence<Left> && is_sequence<Right>) {
    return chain(side_by_side(left.first, right.first), side_by_side(left.second, right.second));
  } else if constexpr (is_sequence<Left>) {
    return chain(side_by_side(left.first, right), isolated(left.second));
  } else if constexpr (is_sequence<Right>) {
    return chain(side_by_side(left, right.first), isolated(right.second));
  } else if constexpr (SharesBarrier<Left> && SharesBarrier<Right>) {
    return Pair<Left, Right>{{left, right}};
  } else {
    return chain(isolated(left), isolated(right));
  }
}

template <class Part>
auto all_side_by_side(const std::vector<Part>& parts) {
  const auto each = [&](const auto& take) {
    std::vector<decltype(take(parts.front()))> taken;
    taken.reserve(parts.size());
    for (const Part& part : parts) taken.push_back(take(part));
    return taken;
  };
  if constexpr (is_sequence<Part>) {
    return chain(all_side_by_side(each([](const Part& part) { return part.first; })),
                 all_side_by_side(each([](const Part& part) { return part.second; })));
  } else if constexpr (SharesBarrier<Part>) {
    return Batch<Part>(parts);
  } else {
    return Many<Isolated<Part>>(each(isolated<Part>));
  }
}

}  // namespace Seira::Impl
