// SPDX-License-Identifier: Apache-2.0
#pragma once

// Stages made of numbered blocks. kokkos_stages.hpp has those that stand for Kokkos's calls.

#include <Seira/instance/pool.hpp>
#include <Seira/ordered/policy.hpp>
#include <Seira/program/concepts.hpp>
#include <Seira/program/impl/unbound_stage.hpp>
#include <Seira/program/member.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace Seira {

/// Work whose pieces do not wait on each other, as a part of a program. See `stage`.
template <class Count, class Work, class Needs = Impl::NeedsAll>
struct Stage : Impl::UnboundStage<Count, Work, Needs> {
  /// A copy whose blocks or teams each get scratch of a level, as from `Kokkos::TeamPolicy`. For
  /// blocks, `PerThread` counts the width.
  template <ScratchRequest... Requests>
  [[nodiscard]] Stage with_scratch(int level, const Requests&... requests) const {
    static_assert(Work::Space::has_blocks, "Seira: only a stage of blocks or teams has scratch");
    Stage copy = *this;
    if constexpr (Work::Space::has_blocks)
      copy.impl_work.space.requested.set({"Stage::with_scratch", this->impl_label}, level,
                                         requests...);
    return copy;
  }

  /// A copy in which block `i` follows only the blocks `needs(i)` of the stage that ran just before
  /// it, and all that those followed. `needs` returns a `Kokkos::Array` of indices; those out of
  /// range are ignored. After a predicate, a reduction, a count read on the device or a stage over
  /// a range, it follows everything anyway.
  template <std::copy_constructible NewNeeds>
  [[nodiscard]] Stage<Count, Work, NewNeeds> after(const NewNeeds& needs) const {
    static_assert(Work::Space::has_blocks, "Seira: only a stage of blocks or teams takes after()");
    static_assert(
        requires {
          { needs(std::int64_t{})[0] } -> std::convertible_to<std::int64_t>;
          needs(std::int64_t{}).size();
        },
        "Seira: after() takes a const callable from a block's index to a Kokkos::Array of indices");
    return {{{}, this->impl_label, this->impl_count, this->impl_work, needs}};
  }

  /// A copy of a reduction in which every team may join the partial results and store the result
  /// for itself, which saves a wait. You promise that nothing writes the result, or what `init`,
  /// `join` and `final` read, until the next stage that has work is over, and that a `final` does
  /// nothing but change its argument.
  [[nodiscard]] Stage joined_by_all() const {
    static_assert(Work::Body::reduces, "Seira: only a reduce_stage takes joined_by_all()");
    Stage copy = *this;
    copy.impl_work.joined_by_all = true;
    return copy;
  }
};

/// `body(block)` for each of `blocks` blocks, with a `StageMember` of the given width.
template <ProgramCount Count, std::integral Width, std::copy_constructible Body>
[[nodiscard]] auto stage(const Label& label, const Count& blocks, Width width, const Body& body) {
  const Impl::Call call{"stage", label};
  const Impl::BlockSpace space(Impl::positive_size(call, "width", width, -1));
  return Impl::make_stage(call, Impl::checked_count(blocks, "the block count", call), space,
                          Impl::hold_functor(body));
}

/// `body(block, partial)` for each block, where `partial` is the calling thread's: add to it inside
/// `for_each` or `single`. `result` is a rank-0 View, for a sum, or a Kokkos reducer of one. It has
/// the same bits on every run, and later stages and predicates see it.
template <ProgramCount Count, std::integral Width, std::copy_constructible Body, class Result>
  requires Kokkos::is_view_v<Result> || Kokkos::is_reducer_v<Result>
[[nodiscard]] auto reduce_stage(const Label& label, const Count& blocks, Width width,
                                const Body& body, const Result& result) {
  const Impl::Call call{"reduce_stage", label};
  const auto held = Impl::hold_reduction<void>(call, body, Impl::reducer_of(result));
  const Impl::BlockSpace space(Impl::positive_size(call, "width", width, -1));
  return Impl::make_stage(call, Impl::checked_count(blocks, "the block count", call), space, held);
}

/// A Kokkos team functor for each of `blocks` teams. The width is only a wish: on a GPU the team is
/// at least that wide, and on a CPU it has one thread. So the functor must be one that is right
/// under `Kokkos::AUTO`.
template <ProgramCount Count, SizeOrAuto Width, std::copy_constructible Body>
[[nodiscard]] auto team_stage(const Label& label, const Count& blocks, Width width,
                              const Body& body) {
  const Impl::Call call{"team_stage", label};
  const Impl::TeamSpace<Impl::NoPolicy> space(Impl::positive_size(call, "width", width, -1));
  return Impl::make_stage(call, Impl::checked_count(blocks, "the block count", call), space,
                          Impl::hold_functor(body));
}

/// `stage(label, policy, body)`, for a policy of any execution space.
template <class... Properties, std::copy_constructible Body>
[[nodiscard]] auto team_stage(const Label& label, const Kokkos::TeamPolicy<Properties...>& policy,
                              const Body& body) {
  const Impl::Call call{"team_stage", label};
  return Impl::make_stage(call, Impl::checked_count(policy.league_size(), "the block count", call),
                          Impl::TeamSpace<Kokkos::TeamPolicy<Properties...>>(policy),
                          Impl::hold_functor(body));
}

}  // namespace Seira
