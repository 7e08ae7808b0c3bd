// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/pool.hpp>
#include <Seira/ordered/policy.hpp>
#include <Seira/program/concepts.hpp>
#include <Seira/program/impl/block_stage.hpp>
#include <Seira/program/member.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace Seira {

/// Blocks that do not wait on each other, as a part of a program. See `stage`.
template <class Count, class Work, class Needs = Impl::NeedsAll>
struct Stage : Impl::BlockStage<Count, Work, Needs> {
  /// A copy whose blocks each get scratch of a level, as from `Kokkos::TeamPolicy`. `PerThread`
  /// counts the width.
  template <ScratchRequest... Requests>
  [[nodiscard]] Stage with_scratch(int level, const Requests&... requests) const {
    Stage copy = *this;
    copy.impl_shape.requested.set({"Stage::with_scratch", this->impl_shape.label.str()}, level,
                                  requests...);
    return copy;
  }

  /// A copy in which block `i` follows only the blocks `needs(i)` of the stage that ran just before
  /// it, and all that those followed. `needs` returns a `Kokkos::Array` of indices; those out of
  /// range are ignored. After a predicate, a reduction or a count read on the device, it follows
  /// everything anyway.
  template <std::copy_constructible NewNeeds>
  [[nodiscard]] Stage<Count, Work, NewNeeds> after(const NewNeeds& needs) const {
    static_assert(
        requires {
          { needs(std::int64_t{})[0] } -> std::convertible_to<std::int64_t>;
          needs(std::int64_t{}).size();
        },
        "Seira: after() takes a const callable from a block's index to a Kokkos::Array of indices");
    return {{{}, this->impl_shape, this->impl_count, this->impl_work, needs}};
  }
};

/// `body(block)` for each of `blocks` blocks, with a `StageMember` of the given width.
template <ProgramCount Count, std::integral Width, std::copy_constructible Body>
[[nodiscard]] auto stage(const Label& label, const Count& blocks, Width width, const Body& body) {
  return Impl::make_stage({"stage", label}, blocks, width, Impl::BlockWork<Body>{body});
}

/// `body(block, partial)` for each block, where `partial` is the calling thread's: add to it inside
/// `for_each` or `single`. `result` is a rank-0 View, for a sum, or a Kokkos reducer of one. It has
/// the same bits on every run, and later stages and predicates see it.
template <ProgramCount Count, std::integral Width, std::copy_constructible Body, class Result>
  requires Kokkos::is_view_v<Result> || Kokkos::is_reducer_v<Result>
[[nodiscard]] auto reduce_stage(const Label& label, const Count& blocks, Width width,
                                const Body& body, const Result& result) {
  const Impl::Call call{"reduce_stage", label};
  const auto reducer = Impl::reducer_of(result);
  if (Impl::refers_to_scalar(reducer) || reducer.view().data() == nullptr) {
    call.fail("the result must be a View with memory, not a variable");
  }
  return Impl::make_stage(
      call, blocks, width,
      Impl::ReduceWork<Body, std::remove_const_t<decltype(reducer)>>{body, reducer});
}

/// A Kokkos team functor for each of `blocks` teams. A run has one team size: on a GPU the largest
/// `width` of its team stages, rounded up to whole subgroups, and on a CPU 1. So the functor must
/// be one that is right under `Kokkos::AUTO`.
template <ProgramCount Count, SizeOrAuto Width, std::copy_constructible Body>
[[nodiscard]] auto team_stage(const Label& label, const Count& blocks, Width width,
                              const Body& body) {
  return Impl::make_stage({"team_stage", label}, blocks, width, Impl::TeamWork<Body, void>{body});
}

/// The same with the league, team size, scratch and work tag of a policy.
template <class... Properties, std::copy_constructible Body>
[[nodiscard]] auto team_stage(const Label& label, const Kokkos::TeamPolicy<Properties...>& policy,
                              const Body& body) {
  using Tag = typename Kokkos::TeamPolicy<Properties...>::work_tag;
  auto result = Impl::make_stage({"team_stage", label}, policy.league_size(), Kokkos::AUTO,
                                 Impl::TeamWork<Body, Tag>{body});
  if (policy.team_size() > 0) result.impl_shape.width = policy.team_size();
  for (const int level : {0, 1}) {
    const std::size_t per_team = policy.scratch_size(level, 0);
    result.impl_shape.requested.per_team[level] = per_team;
    result.impl_shape.requested.per_thread[level] = policy.scratch_size(level, 1) - per_team;
  }
  return result;
}

}  // namespace Seira
