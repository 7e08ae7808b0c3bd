// SPDX-License-Identifier: Apache-2.0
#pragma once

// A recurrence as ordered work, for a launch or as a part of a program.

#include <Seira/algorithms/impl/recurrence_on_cpu.hpp>
#include <Seira/algorithms/impl/recurrence_on_gpu.hpp>
#include <Seira/algorithms/impl/recurrence_rule.hpp>
#include <Seira/instance/impl/result.hpp>
#include <Seira/ordered/parallel_for.hpp>
#include <Seira/program/impl/ordered_stage.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace Seira::Impl {

template <class Exec, class Rule>
struct RecurrenceKernel {
  using Value = typename Rule::Value;
  using Partial = typename Rule::Partial;

  static constexpr LaneShape shape = lane_shape<Rule::rank, decltype(Rule::body)>(sizeof(Value));
  using OnGpu = SubgroupSweep<Exec, Rule, shape.across, shape.rows, shape.columns, shape.depth, shape.steps>;
  /// For the few rows that are left over in two dimensions.
  using OddOnGpu = SubgroupSweep<Exec, Rule, 1, 1, 1, shape.depth, shape.steps>;

  Rule rule;
  SweepTable table;
  Mailbox<Value> faces;
  /// It shares its memory with `faces`, whose end is at this slot.
  Mailbox<Partial> partials;
  std::int64_t first_partial;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const OrderedMember<Exec>& block) const {
    const SweepTile tile = table.tile(block.index());
    Partial total = rule.identity();
    if (tile.size[2] > 0 && !sweep(block, tile, total)) return;
    if constexpr (Rule::reduces) {
      if (block.team_rank() == 0) pass_on(block, tile, total);
    }
  }

 private:
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool sweep(const OrderedMember<Exec>& block,
                                                       const SweepTile& tile, Partial& total) const {
    bool ok = false;
    if constexpr (!is_gpu<Exec>) {
      KOKKOS_IF_ON_HOST((ok = ThreadSweep<Exec, Rule>{block, rule, faces, tile}.run(total);))
    } else if (Rule::rank == 3 || !tile.is_odd) {
      ok = OnGpu(block, rule, faces, tile).run(total);
    } else if constexpr (Rule::rank == 2) {
      ok = OddOnGpu(block, rule, faces, tile).run(total);
    }
    return ok;
  }

  /// Partial results go along each row of tiles, and then down the last column. That order is
  /// fixed, so every run gives the same bits, and it makes a tile wait only for its own producers.
  KOKKOS_FORCEINLINE_FUNCTION void pass_on(const OrderedMember<Exec>& block, const SweepTile& tile,
                                           Partial total) const {
    const std::int64_t slot = first_partial + tile.partial_slot;
    const std::int64_t slots[] = {tile.producer[0] >= 0 && !tile.feeds[1] ? slot - 1 : -1,
                                  tile.producer[1] >= 0 ? slot : -1};
    Partial earlier[] = {rule.identity(), rule.identity()};
    if (!partials.get(block, slots, tile.producer, earlier)) return;
    total = rule.joined(rule.joined(earlier[0], earlier[1]), total);
    if (tile.feeds[0] || tile.feeds[1]) {
      partials.put(block, slot, total);
    } else {
      rule.deliver(tile.sweep, total);
    }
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
      if (result_as_view().size() != m_list.corners.size()) {
        call.fail("there are " + std::to_string(m_list.corners.size()) + " boxes, but the result \"" +
                  result_as_view().label() + "\" has " + std::to_string(result_as_view().size()) +
                  " elements");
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
    using Kernel = RecurrenceKernel<Exec, Rule>;
    if constexpr (Rule::reduces) {
      static_assert(reaches<Exec, decltype(result_as_view())>,
                    "Seira: a recurrence's result must be in memory that the instance can reach");
    }
    TileRule tiles{};
    std::size_t scratch = 0;
    if constexpr (is_gpu<Exec>) {
      tiles = Kernel::OnGpu::tiles;
      scratch = Kernel::OnGpu::scratch_bytes;
    } else {
      tiles = ThreadSweep<Exec, Rule>::tiles(concurrency_of(InstanceAccess::exec(binding.instance)));
    }
    SweepPlan plan = plan_sweeps(m_list, tiles, call);

    OrderedPolicy<Exec, FilledMailboxesOnly, Kokkos::LaunchBounds<256, 1>> policy(
        plan.blocks, Subgroup<Exec>::size);
    policy.set_max_teams(m_options.max_teams).set_scratch_size(0, Kokkos::PerTeam(scratch));
    using Faces = Mailbox<typename Rule::Value>;
    using Partials = Mailbox<typename Rule::Partial>;
    constexpr int words = Packet<typename Rule::Partial>::size;
    const std::int64_t first_partial =
        (plan.slots * Packet<typename Rule::Value>::size + words - 1) / words;
    // The larger comes first, so that the memory grows only once.
    const Partials partials =
        Rule::reduces ? Partials::shared(binding.instance, first_partial + plan.partials) : Partials();
    return OrderedWork{policy, Kernel{m_rule, table(binding, std::move(plan.groups)),
                                      Faces::shared(binding.instance, plan.slots), partials,
                                      first_partial}};
  }

  template <class Exec>
  [[nodiscard]] SweepTable table(Binding<Exec>& binding, std::vector<SweepGroup> groups) const {
    const std::vector<std::uint8_t>& corners = m_list.corners;
    const auto count = static_cast<int>(groups.size());
    if (count != 1 || corners.size() > SweepTable::most_carried)
      return {binding.share(std::move(groups)).for_kernels, binding.share(corners).for_kernels, count};
    SweepTable carried{.carried_group = groups.front()};
    for (std::size_t sweep = 0; sweep < corners.size(); ++sweep)
      carried.carried_corners |= std::uint64_t{corners[sweep]} << 8 * sweep;
    return carried;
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
