// SPDX-License-Identifier: Apache-2.0
#include <Seira/sparse/impl/range_solve.hpp>

#include "instantiate.hpp"
#include "range_values.hpp"

namespace Seira::Impl {

template <class Exec, class Scalar>
RangeSolve<Exec, Scalar>::RangeSolve(const Instance<Exec>& instance, const TriangleView& pattern,
                                     Purpose purpose, const Call& call)
    : m_pattern(pattern),
      m_purpose(purpose),
      m_plans(plan_ranges(
          instance, pattern, RangeLimits(limits),
          purpose == Purpose::RelaxedSolves ? PlanChoice::Both : PlanChoice::Fastest, call)) {
  if (purpose != Purpose::Factorisation) m_plans.row_levels = {};
}

template <class Exec, class Scalar>
auto RangeSolve<Exec, Scalar>::pack(const Instance<Exec>& instance, ValuesView<Scalar> values,
                                    const Call& call) -> Packed {
  const Passes<Exec> on{instance, call};
  Packed packed{pack_ranges(on, m_pattern, m_plans, limits, values, true), {}};
  if (packed.fastest.inverted && m_purpose == Purpose::RelaxedSolves)
    packed.relaxed = pack_ranges(on, m_pattern, m_plans, limits, values, false);
  return packed;
}

template <class Exec, class Scalar>
const RangeValues<Scalar>& RangeSolve<Exec, Scalar>::values_for(bool relaxed) const {
  return relaxed && m_packed.fastest.inverted ? m_packed.relaxed : m_packed.fastest;
}

template <class Exec, class Scalar>
const RangePlan& RangeSolve<Exec, Scalar>::plan_for(bool relaxed) const {
  return m_plans.get(values_for(relaxed).inverted);
}

template <class Exec, class Scalar>
SolveShape RangeSolve<Exec, Scalar>::shape(bool relaxed) const {
  const RangePlan& plan = plan_for(relaxed);
  // More and smaller teams hide each other's starts. One cell is the zero, and one is for
  // alignment.
  return {plan.ranges, std::ssize(plan.targets), plan.wide ? threads / 2 : threads,
          (plan.lanes + 2) * sizeof(Scalar), plan.useful_teams};
}

template <class Exec, class Scalar>
auto RangeSolve<Exec, Scalar>::kernel(bool relaxed, const Mailbox<Message>& mailbox) const
    -> Kernel {
  const RangePlan& plan = plan_for(relaxed);
  const RangeValues<Scalar>& values = values_for(relaxed);
  return {plan.starts.data(),
          plan.records.data(),
          plan.references.data(),
          plan.targets.data(),
          values.edges.data(),
          values.pivots.data(),
          static_cast<std::int32_t>(plan.targets.size()),
          plan.narrow && !values.inverted && !values.divides,
          values.divides,
          mailbox};
}

#define SEIRA_IMPL_RANGE_SOLVE(Exec, Scalar) template class RangeSolve<Exec, Scalar>;
SEIRA_IMPL_FOR_GPU_SOLVERS(SEIRA_IMPL_RANGE_SOLVE)

}  // namespace Seira::Impl
