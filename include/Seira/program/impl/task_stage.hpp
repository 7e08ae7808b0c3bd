// SPDX-License-Identifier: Apache-2.0
#pragma once

// A stage whose tasks do not wait on each other, bound to an instance. part.hpp describes the
// members.

#include <Seira/program/impl/count.hpp>
#include <Seira/program/impl/own_kernel.hpp>
#include <Seira/program/impl/space.hpp>
#include <Seira/program/impl/stage_body.hpp>
#include <Seira/program/impl/team_reduce.hpp>

#include <cstdint>
#include <string>
#include <type_traits>

namespace Seira::Impl {

/// A stage that follows the whole stage before it.
struct NeedsAll {};

template <class Exec, class Count, class Space, class Body, class Needs>
struct TaskStage : ProgramPart {
  static constexpr bool overlaps = !std::is_same_v<Needs, NeedsAll>;
  static constexpr bool may_abort = Space::traits.may_abort;
  static constexpr PartTraits impl_traits = Space::traits | PartTraits{.overlaps = overlaps};
  using Bounds = typename Space::Bounds;

  struct NoReduce {};
  using Reduce = std::conditional_t<Body::reduces,
                                    TeamReduce<Exec, Body, Space::traits.has_team_stage>, NoReduce>;

  Count count;
  Space space;
  Borrowed<Exec, Body> body;
  Needs needs;
  bool joined_by_all;
  ShortText label;
  /// Set by `impl_lay_out`, unless the count is in a View.
  Split split = {};
  Reduce reduce = {};

  [[nodiscard]] const ShortText& impl_label() const { return label; }

  template <class Survey>
  void impl_visit(Survey& survey, double times) {
    survey.stage(*this, label, times);
  }

  [[nodiscard]] TeamNeeds impl_needs() const { return space.template needs<Exec>(); }

  Footprint impl_lay_out(const TeamPlan& plan) {
    Footprint footprint = space.template lay_out<Exec>(plan, (*body).functor);
    if constexpr (Body::reduces) reduce.lay_out(plan, *body, footprint);
    if constexpr (Kokkos::is_view_v<Count>) {
      footprint.unknown_count = true;
    } else {
      split = space.template split<Exec, std::uint64_t>(count);
      if (split.units / split.grain >= max_count + std::uint64_t{1}) {
        Call{"run", label.str()}.fail("the range has " + std::to_string(count) +
                                      " indices, which is more than 2^31 - 1 teams can take");
      }
      footprint.tasks = std::max<std::int64_t>(split.tasks, Body::reduces ? 1 : 0);
    }
    return footprint;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t impl_first_count() const {
    return peek_count(count);
  }

  /// For `concurrent`, which gives stages with known counts and no results one barrier.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION unsigned impl_tasks() const { return split.tasks; }
  KOKKOS_FORCEINLINE_FUNCTION void impl_run_task(const Site<Exec>& site, unsigned task) const {
    run_task({site, split, label, task}, open_gate(site));
  }

  template <class Crew>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool impl_run(Crew& crew) const {
    if constexpr (Kokkos::is_view_v<Count>) {
      int units = 0;
      return read_count(crew, count, label, units) &&
             run_in(crew, space.template split<Exec, unsigned>(units));
    } else {
      return run_in(crew, split);
    }
  }

  template <class Separate>
  void impl_launch(Separate& separate) const {
    if constexpr (Kokkos::is_view_v<Count>) separate.copy_count(count, label);
    separate.stage(*this, label);
  }

  KOKKOS_FORCEINLINE_FUNCTION void impl_run_alone(Worker<Exec>& worker, const Arrival& arrival,
                                                  const OwnLaunch& launch) const {
    const Site<Exec> site(worker);
    const auto rank = static_cast<unsigned>(arrival.ticket);
    const auto teams = static_cast<unsigned>(worker.protocol.teams);
    const Split now =
        Kokkos::is_view_v<Count>
            ? space.template split<Exec, unsigned>(static_cast<unsigned>(*launch.count))
            : split;
    if constexpr (!Body::reduces) {
      unless_failed<may_abort>(site, launch.after_abort, [&] {
        launch.for_own_tasks<may_abort>(site, rank, now.tasks, [&](unsigned task) {
          run_task({site, now, label, task}, open_gate(site));
        });
      });
    } else {
      const unsigned groups = Kokkos::min(now.tasks, launch.groups);
      unless_failed<may_abort>(site, launch.after_abort, [&] {
        make_partials(site, now, {rank, teams, groups}, launch.partials, open_gate(site));
      });
      // Every team counts itself even after a failure, so that the counter is 0 for the next run.
      site.barrier();
      Word* const finished = &worker.protocol.control->finished.word;
      const bool is_last = worker.team.share([&] {
        if (Device::fetch_add_acquire_release(finished, 1) + 1 < teams) return false;
        Device::store_relaxed(finished, 0);
        return !worker.protocol.has_failed();
      });
      if (is_last)
        unless_failed<false>(site, false,
                             [&] { reduce.finish(site, *body, launch.partials, groups); });
    }
  }

 private:
  /// A team makes every `step`-th partial result from `first` on.
  struct Groups {
    unsigned first, step, count;
  };

  /// Lets every block start. A CPU's share of blocks is long, so it looks for an abort before each.
  static KOKKOS_FORCEINLINE_FUNCTION auto open_gate(const Site<Exec>& site) {
    return [&site](unsigned /*index*/, bool /*exists*/, const BlockThreads<Exec>& /*threads*/) {
      return is_gpu<Exec> || site.threads > 1 || site.run_ok();
    };
  }

  template <class Gate, class... Value>
  KOKKOS_FORCEINLINE_FUNCTION void run_task(const Task<Exec>& task, const Gate& gate,
                                            Value&... value) const {
    space.run(task, gate, [&](const auto&... indices) {
      (*body).template call<typename Space::Tag>(value..., indices...);
    });
  }

  /// Tasks are grouped by a number that no run changes, so the order of joins never varies.
  template <class Gate>
  KOKKOS_FORCEINLINE_FUNCTION void make_partials(const Site<Exec>& site, const Split& now,
                                                 const Groups& groups, char* partials,
                                                 const Gate& gate) const {
    for (unsigned group = groups.first; group < groups.count; group += groups.step) {
      if (group != groups.first && !site.team_ok()) return;
      const auto add = [&](typename Body::Ref value) {
        (void)site.template for_tasks<may_abort>(group, groups.count, now.tasks,
                                                 [&](unsigned task) {
                                                   run_task({site, now, label, task}, gate, value);
                                                   return true;
                                                 });
      };
      reduce.make_partial(site, *body, partials, group, Space::traits.has_team_stage, add);
    }
  }

  template <class Crew>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool run_in(Crew& crew, const Split& now) const {
    if (!Body::reduces && now.tasks == 0) {
      crew.skip_stage();
      return true;
    }
    const unsigned tasks =
        Body::reduces ? Kokkos::min<unsigned>(now.tasks, crew.capacity()) : now.tasks;
    if (!crew.begin_stage(Kokkos::max(tasks, 1U), overlaps)) return false;
    const Site<Exec> site = crew.site();
    const auto rank = static_cast<unsigned>(crew.rank);
    const auto teams = static_cast<unsigned>(crew.size());
    const auto gate = [&](unsigned index, bool exists, const BlockThreads<Exec>& threads) {
      if constexpr (overlaps) {
        if (exists) await_needs(crew, index, threads);
        if (is_gpu<Exec>) return site.team_ok();
      }
      return open_gate(site)(index, exists, threads);
    };

    if constexpr (Body::reduces) {
      char* const partials = crew.take_partials();
      make_partials(site, now, {rank, teams, tasks}, partials, gate);
      crew.skip_stage();
      // Stages that overlap have no barrier at which to await the slowest team's store.
      const bool by_all = is_gpu<Exec> && !Crew::overlaps && joined_by_all;
      const int joiners = by_all ? Kokkos::clamp(static_cast<int>(tasks), 1, crew.size()) : 1;
      if (!crew.begin_same_work(joiners)) return false;
      if (crew.rank < joiners) reduce.finish(site, *body, partials, tasks);
    } else {
      constexpr bool reports = Crew::overlaps && Space::has_blocks;
      [[maybe_unused]] int round = 0;
      const auto run = [&](unsigned task) {
        run_task({site, now, label, task}, gate);
        return !reports || crew.report(round++);
      };
      if (!site.template for_tasks<may_abort>(rank, teams, tasks, run)) return false;
      if constexpr (reports) crew.end_reported_stage(now);
    }
    return true;
  }

  template <class Crew>
  KOKKOS_FORCEINLINE_FUNCTION void await_needs(const Crew& crew, std::int64_t index,
                                               const BlockThreads<Exec>& threads) const {
    if constexpr (overlaps) {
      const auto needed = needs(index);
      constexpr int total = decltype(needed)::size();
      for (int k = threads.rank(); k < total; k += threads.count())
        crew.await_block(pick<total>(needed, k));
    }
  }
};

}  // namespace Seira::Impl
