// SPDX-License-Identifier: Apache-2.0
#pragma once

// What the parts of a program have in common.
//
// A part as the user makes it knows no instance, and owns its Views and solvers. It has:
//
//   impl_list_objects(objects)   adds the objects, such as solvers, whose uses must be ordered
//   impl_describe(uses)          tells the checker what it reads and writes
//   impl_bind(binding)           returns the part as a kernel on that instance needs it
//
// A bound part has:
//
//   impl_traits                  see `PartTraits`
//   impl_visit(visit)            calls `visit(stage)` for each of its stages, to plan the launch
//   impl_first_count()           the count that it reads from a View before all else, or -1
//   impl_run<Report>(crew)       runs it on every thread of a crew; false if the run has failed
//   impl_launch(launches)        runs it as separate launches, if it `may_need_own_launch`

#include <Seira/instance/impl/use_order.hpp>
#include <Seira/instance/instance.hpp>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

namespace Seira::Impl {

/// What the type of a bound part says about the kernel that it needs.
struct PartTraits {
  /// It has a stage that follows only some blocks of the one before.
  bool overlaps = false;
  bool has_ordered_stage = false;
  bool has_team_stage = false;
  /// It has a stage whose team may not fit into a kernel with others.
  bool may_need_own_launch = false;
  /// Registers must leave room for this many threads on a multiprocessor; 0 sets no bound.
  int most_threads = 0;

  friend constexpr PartTraits operator|(const PartTraits& left, const PartTraits& right) {
    return {left.overlaps || right.overlaps, left.has_ordered_stage || right.has_ordered_stage,
            left.has_team_stage || right.has_team_stage,
            left.may_need_own_launch || right.may_need_own_launch,
            std::max(left.most_threads, right.most_threads)};
  }
};

/// What a stage asks of the size of its team.
struct TeamNeed {
  enum Kind : std::uint8_t {
    Any,      ///< whole subgroups, however many
    AtLeast,  ///< a team stage: it takes the whole team, and would have `size`
    Within,   ///< it fits into any team of at least `size`
    Exactly,  ///< its body may use Kokkos's nested patterns, which see the whole team
    Alone,    ///< no kernel of a program can hold it
  };

  Kind kind = Any;
  int size = 0;
};

/// One run of a program, while its parts are bound.
template <class Exec>
struct Binding {
  const Instance<Exec>& instance;
  /// Memory that the kernel uses, which must live until the launch is submitted.
  std::vector<std::shared_ptr<const void>> temporaries = {};
};

/// The defaults of a part.
struct ProgramPart {
  static constexpr bool is_seira_program = true;
  static constexpr PartTraits impl_traits = {};

  void impl_list_objects(std::vector<UseOrder*>& /*objects*/) const {}

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t impl_first_count() const { return -1; }
};

}  // namespace Seira::Impl
