// SPDX-License-Identifier: Apache-2.0
#pragma once

// A space is what a stage iterates over: blocks, teams or indices, which are its units. It has:
//
//   Tag, Bounds, traits, has_blocks
//   Arguments<Exec>                    a tuple of what the body takes, between its tag and results
//   require<Exec, Callable, Reduces>() asserts that the body is callable, in the user's terms
//   needs<Exec>()                      see team_needs.hpp
//   lay_out<Exec>(plan, body)          prepares it for a team, and returns its scratch
//   run(task, gate, call)              calls `call(arguments...)` for the caller's part of a task
//
// A space that `has_blocks` calls `gate(index, exists, threads)` before each block, and skips the
// rest of the task if that returns false.

#include <Seira/program/impl/part.hpp>
#include <Seira/program/impl/site.hpp>
#include <Seira/program/impl/team_needs.hpp>

#include <type_traits>

namespace Seira::Impl {

/// One task of a stage, as a thread sees it.
template <class Exec>
struct Task {
  const Site<Exec>& site;
  const Split& split;
  const ShortText& label;
  unsigned number;

  /// Its units, for a CPU.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint64_t begin() const {
    return number * split.grain;
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint64_t end() const {
    return Kokkos::min(begin() + split.grain, split.units);
  }
};

/// Stands for a policy where a stage has only a count.
struct NoPolicy {
  using work_tag = void;
  using launch_bounds = Kokkos::LaunchBounds<>;
  using schedule_type = Kokkos::Schedule<Kokkos::Static>;
  using index_type = int;
};

/// What the spaces share.
template <class Policy>
class SpaceOf {
 public:
  using Tag = typename Policy::work_tag;
  using Bounds = typename Policy::launch_bounds;

  template <class Exec, class Size>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Split split(Size units) const {
    return is_gpu<Exec> ? Split::of<Size>(units, m_divisor) : Split::into<Size>(units, m_divisor);
  }

 protected:
  /// A GPU's task has `grain` units. A CPU's stage has as many tasks as the plan has shares.
  template <class Exec>
  void divide(const TeamPlan& plan, int grain) {
    // Dealing out small tasks in turn evens the load, and keeps the order of a reduction's joins.
    constexpr bool dynamic = std::is_same_v<typename Policy::schedule_type::type, Kokkos::Dynamic>;
    m_divisor = is_gpu<Exec> ? grain : plan.shares * (dynamic ? dynamic_tasks_a_thread : 1);
  }

 private:
  unsigned m_divisor = 1;
};

}  // namespace Seira::Impl
