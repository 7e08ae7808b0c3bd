// SPDX-License-Identifier: Apache-2.0
#pragma once

// The incomplete factorisation, in place. Row i takes its entries k < i in order: it divides that
// entry by the pivot of row k, and subtracts that multiple of row k from its later entries.

#include <Seira/sparse/impl/scalars.hpp>

#include "passes.hpp"
#include "row_places.hpp"
#include "strip_walk.hpp"

namespace Seira::Impl {

inline constexpr const char* factor_label = "Seira::Ilu::factorise";
/// A shorter row does not repay the filling of a `RowPlaces`.
inline constexpr std::int64_t least_hashed_entries = 12;

/// Moves on towards `column`, by a search where a long row would take many steps.
inline std::int64_t skip_towards(const std::int32_t* columns, std::int64_t at, std::int64_t end,
                                 std::int32_t column) {
  constexpr int far = 32;
  return end - at > far && columns[at + far] < column
             ? first_not_below(columns, at + far, end, column)
             : at + 1;
}

/// Finds the columns that two rows share by merging the rows, which suits rows of any length.
template <class Scalar>
void factorise_row(const PatternView& a, Scalar* values, std::int32_t row) {
  const std::int64_t end = a.offsets[row + 1];
  for (std::int64_t k = a.offsets[row]; k < a.diagonal(row); ++k) {
    std::int64_t other = a.diagonal(a.columns[k]);
    const std::int64_t other_end = a.offsets[a.columns[k] + 1];
    const Scalar multiple = values[k] = quotient(values[k], values[other++]);
    for (std::int64_t own = k + 1; own < end && other < other_end;) {
      if (a.columns[own] == a.columns[other]) {
        values[own++] -= multiple * values[other++];
      } else if (a.columns[own] < a.columns[other]) {
        own = skip_towards(a.columns, own, end, a.columns[other]);
      } else {
        other = skip_towards(a.columns, other, other_end, a.columns[own]);
      }
    }
  }
}

/// Gives the same result as `factorise_row`, but sooner, by looking the columns up in `places`. It
/// is a function of its own, because a choice between the two ways inside one slows short rows.
/// It does nothing and returns false if `places` cannot hold the row. It also does so if the row
/// needs a very long earlier row, most of which a merge would skip.
template <class Scalar>
bool factorise_by_places(const PatternView& a, Scalar* values, std::int32_t row,
                         RowPlaces& places) {
  const std::int64_t begin = a.offsets[row];
  const auto is_long = [&](std::int32_t earlier) {
    return a.offsets[earlier + 1] - a.diagonal(earlier) > RowPlaces::most_entries;
  };
  if (!places.hold({a.columns + begin, a.columns + a.offsets[row + 1]}) ||
      std::any_of(a.columns + begin, a.columns + a.diagonal(row), is_long))
    return false;
  for (std::int64_t k = begin; k < a.diagonal(row); ++k) {
    std::int64_t other = a.diagonal(a.columns[k]);
    const std::int64_t other_end = a.offsets[a.columns[k] + 1];
    const Scalar multiple = values[k] = quotient(values[k], values[other++]);
    for (; other < other_end; ++other) {
      const std::int64_t place = places.find(a.columns[other]);
      if (place >= 0) values[begin + place] -= multiple * values[other];
    }
  }
  return true;
}

/// It follows the lower solve's plan, and takes a row where that solves its last segment.
template <class Exec, class Scalar>
struct FactorStrips {
  PatternView pattern;
  const StripPlan* plan;
  Mailbox<bool> mailbox;
  Scalar* values;

  KOKKOS_FUNCTION void operator()([[maybe_unused]] const OrderedMember<Exec>& block) const {
    KOKKOS_IF_ON_HOST((factorise(block);))
  }

  void factorise(const OrderedMember<Exec>& block) const {
    const Segment* next = nullptr;
    RowPlaces places;
    walk_strips(
        *plan, &block, mailbox, {static_cast<std::int32_t>(block.index()), 0, 0, 1},
        [&](const Strip& strip) { next = plan->segments.data() + strip.first_segment; },
        [&](const SegmentGroup& group) {
          for (const Segment* const end = next + group.segments; next != end; ++next) {
            if (!group.ends) continue;
            const std::int32_t row = next->row;
            const bool is_short =
                pattern.offsets[row + 1] - pattern.offsets[row] < least_hashed_entries;
            if (is_short || !factorise_by_places(pattern, values, row, places))
              factorise_row(pattern, values, row);
          }
        });
  }
};

template <class Exec, class Scalar>
void factorise_on_cpu(const Passes<Exec>& on, const PatternView& pattern, const StripPlan& plan,
                      const Mailbox<bool>& mailbox, Scalar* values) {
  execute_by_launch(on.instance, factor_label,
                    OrderedWork{OrderedPolicy<Exec>(plan.alone ? 1 : std::ssize(plan.strips), 1),
                                FactorStrips<Exec, Scalar>{pattern, &plan, mailbox, values}});
}

}  // namespace Seira::Impl
