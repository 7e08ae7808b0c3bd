// SPDX-License-Identifier: Apache-2.0
#pragma once

// A recurrence as ordered work, for a launch or as a part of a program.

#include <Seira/algorithms/impl/recurrence_bundles.hpp>
#include <Seira/algorithms/impl/recurrence_lines.hpp>
#include <Seira/algorithms/impl/recurrence_on_cpu.hpp>
#include <Seira/algorithms/impl/recurrence_rule.hpp>
#include <Seira/algorithms/impl/recurrence_strips.hpp>
#include <Seira/instance/impl/result.hpp>
#include <Seira/ordered/parallel_for.hpp>
#include <Seira/program/impl/ordered_stage.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace Seira::Impl {

template <class Exec, class Rule>
struct StreamKernel : Streams<Rule> {
  using Tile = StreamedTile<Exec, Rule>;

  static constexpr std::size_t bytes = sizeof(typename Rule::Value);
  static constexpr std::size_t staged_bytes =
      bytes + (Rule::loads ? sizeof(typename Rule::Input) : 0);
  static constexpr int lane_rows = rows_a_lane(bytes);
  static constexpr int thin_rows = rows_a_thin_lane(bytes);
  static constexpr int side = gpu_tile_side(staged_bytes);
  using Strips = StripsOnGpu<Exec, Rule, lane_rows, steps_a_round(bytes)>;
  using ThinStrips = StripsOnGpu<Exec, Rule, thin_rows, steps_a_round(bytes)>;
  using OddStrip = StripsOnGpu<Exec, Rule, 1, steps_a_round(bytes)>;
  using Lines =
      LinesOnGpu<Exec, Rule, side, gpu_tile_steps(staged_bytes), gpu_square(staged_bytes)>;
  static constexpr int most_threads =
      Rule::rank == 2 ? subgroups_for(most_strips) * Subgroup<Exec>::size : side * side;
  using Bounds =
      std::conditional_t<is_gpu<Exec>, RegistersFor<most_threads, teams_a_multiprocessor>,
                         Kokkos::LaunchBounds<>>;

  /// Whether a GPU takes `ThinStrips`.
  bool is_thin;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const OrderedMember<Exec>& block) const {
    const Tile tile(block, *this);
    typename Rule::Partial partial = this->rule.identity();
    if (tile.length > 0 && !sweep(tile, partial)) return;
    if constexpr (Rule::reduces) tile.finish(partial);
  }

  struct Shape {
    TileRule tiles;
    int threads;
    std::size_t scratch_bytes;
    bool is_thin = false;
  };

  static Shape shape(const Exec& exec, const SweepList& list) {
    if constexpr (!is_gpu<Exec>) {
      return {TileOnCpu<Exec, Rule>::tiles(concurrency_of(exec)), 1, 0};
    } else if constexpr (Rule::rank == 3) {
      return {{side, side}, Lines::threads, Lines::scratch_bytes + Tile::scratch_bytes};
    } else {
      const int multiprocessors = TeamLaunch<Exec>::multiprocessors(exec);
      const Shape usual = shape_of<Strips>(list, multiprocessors);
      const Shape thin = shape_of<ThinStrips>(list, multiprocessors);
      // A wider team might keep a program from being one kernel.
      const bool gains =
          thin.threads == usual.threads && list.suits_thin_tiles(thin.tiles.rows, multiprocessors);
      return gains ? thin : usual;
    }
  }

 private:
  template <class Chosen>
  static Shape shape_of(const SweepList& list, int multiprocessors) {
    constexpr int rows = Chosen::strip_rows / Subgroup<Exec>::size;
    // A subgroup without a strip would only take up room.
    int strips = 1;
    for (const SweepList::Run& run : list.runs)
      strips = std::clamp((run.extents[0] - 1) / Chosen::strip_rows + 1, strips, most_strips);
    return {{.rows = strips * Chosen::strip_rows,
             .columns = 1,
             .row_multiple = rows,
             .teams = multiprocessors * teams_a_multiprocessor * most_strips / strips,
             .lag = Chosen::tile_lag(strips)},
            subgroups_for(strips) * Subgroup<Exec>::size,
            Chosen::scratch_bytes + Tile::scratch_bytes,
            rows < lane_rows};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool sweep(const Tile& tile,
                                                       typename Rule::Partial& partial) const {
    bool ok = false;
    if constexpr (!is_gpu<Exec>) {
      KOKKOS_IF_ON_HOST((ok = TileOnCpu<Exec, Rule>{tile}.run(partial);))
    } else if constexpr (Rule::rank == 3) {
      ok = Lines(tile).run(partial);
    } else if (lane_rows > 1 && tile.is_odd) {
      ok = OddStrip(tile).run(partial);
    } else {
      ok = thin_rows < lane_rows && is_thin ? ThinStrips(tile).run(partial)
                                            : Strips(tile).run(partial);
    }
    return ok;
  }
};

template <int Rank, class Body, class Result>
class Recurrence : public ProgramPart {
  using Rule = RecurrenceRule<Rank, Body, Result>;

 public:
  Recurrence(const Call& call, SweepList list, const Body& body, const Result& result,
             const RecurrenceOptions& options)
      : m_label(call.label), m_list(std::move(list)), m_rule{body, result}, m_options(options) {
    positive_size(call, "team limit", options.max_teams, 0);
    if constexpr (Rule::reduces) {
      if (refers_to_scalar(result))
        call.fail("the reducer refers to a variable, but it must be made from a View");
      if (!m_list.corners.empty() && result_as_view().data() == nullptr)
        call.fail("the result is a View that is empty, or has not been allocated");
      if (result_as_view().size() != m_list.corners.size()) {
        call.fail("there are " + std::to_string(m_list.corners.size()) +
                  " boxes, but the result \"" + result_as_view().label() + "\" has " +
                  std::to_string(result_as_view().size()) + " elements");
      }
    }
  }

  /// A launch's own label is known to the checker already.
  void impl_describe(Uses& uses, bool with_label = true) const {
    uses.search(m_rule.body, with_label ? &m_label : nullptr);
    if constexpr (Rule::reduces) uses.write(result_as_view());
  }

  template <class Exec>
  void impl_launch_alone(const Instance<Exec>& instance) const {
    const Call call{"recurrence", m_label};
    Queue& queue = queue_of(instance);
    const Operation operation(queue, call);
    if (m_list.corners.empty()) return;
    const CallScope scope(queue, call, [&](Uses& uses) { impl_describe(uses, false); });
    Binding<Exec> binding(instance, call);
    const auto bound = work(binding, call);
    binding.upload(call);
    execute_by_launch(instance, m_label, bound);
  }

  template <class Exec>
  [[nodiscard]] auto impl_bind(Binding<Exec>& binding) const {
    return stage_of<TeamUse::Subteam>(m_label, work(binding, {"recurrence_stage", m_label}));
  }

 private:
  [[nodiscard]] auto result_as_view() const { return result_view(m_rule.result, m_rule.body); }

  template <class Exec>
  [[nodiscard]] auto work(Binding<Exec>& binding, const Call& call) const {
    if constexpr (Rule::reduces) {
      static_assert(reaches<Exec, decltype(result_as_view())>,
                    "Seira: a recurrence's result must be in memory that the instance can reach");
    }
    if constexpr (Rule::in_bundles) {
      return bundles(binding, call);
    } else {
      return streams(binding, call);
    }
  }

  template <class Exec>
  [[nodiscard]] auto streams(Binding<Exec>& binding, const Call& call) const {
    using Kernel = StreamKernel<Exec, Rule>;
    const auto shape = Kernel::shape(InstanceAccess::exec(binding.instance), m_list);
    const SweepPlan plan = plan_sweeps(m_list, shape.tiles, call);
    OrderedPolicy<Exec, FilledMailboxesOnly, typename Kernel::Bounds> policy(plan.blocks,
                                                                             shape.threads);
    policy
        .set_max_teams(shape.tiles.teams > 0 ? std::min(shape.tiles.teams, m_options.max_teams)
                                             : m_options.max_teams)
        .set_scratch_size(0, Kokkos::PerTeam(shape.scratch_bytes));

    using Faces = Mailbox<typename Rule::Value>;
    using Partials = Mailbox<typename Rule::Partial>;
    constexpr int words = Packet<typename Rule::Partial>::size;
    const std::int64_t first_partial =
        (plan.slots * Packet<typename Rule::Value>::size + words - 1) / words;
    // The larger comes first, so that the memory grows only once.
    const Partials partials =
        Rule::reduces ? Partials::shared(binding.instance, first_partial + plan.partials)
                      : Partials();
    return OrderedWork{
        policy, Kernel{{m_rule, table(binding, plan), Faces::shared(binding.instance, plan.slots),
                        partials, first_partial},
                       shape.is_thin}};
  }

  template <class Exec>
  [[nodiscard]] auto bundles(Binding<Exec>& binding, const Call& call) const {
    using Kernel = BundleKernel<Exec, Rule>;
    const SweepPlan plan = plan_sweeps(m_list, Kernel::tiles, call);
    using Patch = typename Kernel::Patch;
    OrderedPolicy<Exec, Kokkos::LaunchBounds<std::max(256, Patch::threads), 1>> policy(
        plan.blocks, Patch::threads);
    policy.set_max_teams(m_options.max_teams)
        .set_scratch_size(0, Kokkos::PerTeam(Patch::scratch_bytes));
    const std::int64_t partials = Rule::reduces ? plan.partials * Kernel::bundle : 0;
    return OrderedWork{policy,
                       Kernel{{m_rule, table(binding, plan),
                               binding.template allocate<typename Kernel::Slot>(plan.slots),
                               binding.template allocate<typename Rule::Partial>(partials)}}};
  }

  template <class Exec>
  [[nodiscard]] SweepTable table(Binding<Exec>& binding, const SweepPlan& plan) const {
    if (const auto carried = SweepTable::carrying(m_list, plan)) return *carried;
    return {binding.share(plan.groups).for_kernels, binding.share(m_list.corners).for_kernels,
            static_cast<int>(plan.groups.size())};
  }

  Label m_label;
  SweepList m_list;
  Rule m_rule;
  RecurrenceOptions m_options;
};

template <int Rank, class Body, class Result>
auto make_recurrence(const Call& call, const std::vector<SweepBox<Rank>>& boxes, const Body& body,
                     const Result& result, const RecurrenceOptions& options) {
  SweepList list;
  for (const SweepBox<Rank>& box : boxes) list.add(box, call);
  return Recurrence<Rank, Body, Result>(call, std::move(list), body, result, options);
}

template <int Rank, class Body, class Result>
auto make_recurrence(const Call& call, const SweepBox<Rank>& box, const Body& body,
                     const Result& result, const RecurrenceOptions& options) {
  return make_recurrence(call, std::vector{box}, body, result, options);
}

}  // namespace Seira::Impl
