// SPDX-License-Identifier: Apache-2.0
#pragma once

// Puts a matrix's values into the layout of a `RangePlan`.

#include <Seira/sparse/impl/range_plan.hpp>

#include "window_passes.hpp"

namespace Seira::Impl {

template <class Scalar>
struct PackRanges {
  TriangleView pattern;
  ValuesView<Scalar> values;
  const Scalar* inverse;
  const TaskRecord* records;
  const Target* targets;
  const Source* sources;
  const std::uint8_t* given;
  Scalar* edges;
  Scalar* pivots;

  KOKKOS_FUNCTION void operator()(std::int64_t thread) const {
    const TaskRecord record = records[thread / record_lanes];
    const auto lane = static_cast<int>(thread % record_lanes);
    const TaskRecord::Place own = record.place(lane);
    if (own.node < 0) return;
    const Target target = targets[own.node];
    const bool multiplies = target.writes_x() && !target.reads_b();
    const Scalar* const from = multiplies ? inverse : values.at;
    const int direction = multiplies || pattern.triangle == Triangle::Lower ? -1 : 1;
    const std::int64_t nearest = sources[own.node];
    const int count = given[own.node];
    record.for_edges(lane, [&](int k, std::int32_t edge) {
      edges[edge] =
          own.position(k) < count ? from[nearest + direction * own.position(k)] : Scalar(-1);
    });
    if (own.rank == 0)
      pivots[own.node] = target.reads_b() ? values.pivot(pattern, target.row()) : Scalar(1);
  }
};

/// It takes the inverted plan if there is one and the values allow it. Otherwise it takes the
/// direct plan, and makes that if need be.
template <class Exec, class Scalar>
RangeValues<Scalar> pack_ranges(const Passes<Exec>& on, const TriangleView& pattern,
                                RangePlans& plans, const RangeLimits& limits,
                                ValuesView<Scalar> values, bool may_invert) {
  std::optional<Buffer<Scalar>> inverse;
  if (plans.inverted && may_invert) inverse = invert_windows(on, pattern, plans.windows, values);
  if (!inverse && !plans.direct)
    plans.direct = plan_ranges(on.instance, pattern, limits, PlanChoice::Direct, on.call).direct;
  const RangePlan& plan = plans.get(inverse.has_value());
  RangeValues<Scalar> packed{on.template array<Scalar>(std::ssize(plan.references)),
                             on.template array<Scalar>(std::ssize(plan.targets)), values.divides,
                             inverse.has_value()};
  on.each("Seira::sparse::pack_ranges", std::ssize(plan.records) * record_lanes,
          PackRanges<Scalar>{
              pattern, values, inverse ? inverse->data() : nullptr, plan.records.data(),
              (pattern.names != nullptr ? plan.own_targets : plan.targets).data(),
              plan.sources.data(), plan.given.data(), packed.edges.data(), packed.pivots.data()});
  return packed;
}

}  // namespace Seira::Impl
