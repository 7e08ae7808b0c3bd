// SPDX-License-Identifier: Apache-2.0
#include <Seira/sparse/impl/strip_solve.hpp>

#include "instantiate.hpp"
#include "passes.hpp"
#include "strip_cursor.hpp"
#include "strip_walk.hpp"

namespace Seira::Impl {

template <class Exec, class Scalar>
void BandKernel<Exec, Scalar>::solve_on_host(const OrderedMember<Exec>* block,
                                             const Share<Scalar>& share) const {
  StripCursor<Scalar> at{};
  const auto start = [&](const Strip& strip) {
    at = {plan->targets.data() + strip.first_segment,
          plan->lengths.data() + strip.first_segment,
          pivots + strip.first_segment,
          plan->columns.data() + strip.first_entry,
          entries + strip.first_entry,
          plan->columns.size() >= paired_row_length * plan->targets.size(),
          divides};
  };
  walk_strips(*plan, block, mailbox, share, start,
              [&](const SegmentGroup& group) { at.solve(group, share); });
}

template <class Exec, class Scalar>
auto StripSolve<Exec, Scalar>::pack(const Instance<Exec>& instance, ValuesView<Scalar> values,
                                    const Call& call) const -> Packed {
  const Passes<Exec> on{instance, call};
  Packed packed{on.template array<Scalar>(std::ssize(m_plan.columns)),
                on.template array<Scalar>(std::ssize(m_plan.segments)), values.divides};
  on.each_on_host("Seira::sparse::pack_strips", std::ssize(m_plan.strips), [&](std::int32_t index) {
    const Strip& strip = m_plan.strips[index];
    Scalar* out = packed.entries.data() + strip.first_entry;
    std::int64_t next = strip.first_segment;
    for (const SegmentGroup& group : strip.groups) {
      for (const std::int64_t end = next + group.segments; next < end; ++next) {
        const Segment segment = m_plan.segments.data()[next];
        const RowEntries entries = m_pattern.of(segment.row);
        for (std::int32_t k = 0; k < m_plan.lengths.data()[next]; ++k)
          *out++ = values.at[entries[segment.first + k]];
        packed.pivots.data()[next] = group.ends ? values.pivot(m_pattern, segment.row) : Scalar(1);
      }
    }
  });
  return packed;
}

#define SEIRA_IMPL_STRIP_SOLVE(Exec, Scalar)                                         \
  template void BandKernel<Exec, Scalar>::solve_on_host(const OrderedMember<Exec>*,  \
                                                        const Share<Scalar>&) const; \
  template class StripSolve<Exec, Scalar>;
SEIRA_IMPL_FOR_CPU_SOLVERS(SEIRA_IMPL_STRIP_SOLVE)

}  // namespace Seira::Impl
