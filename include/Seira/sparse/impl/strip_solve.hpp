// SPDX-License-Identifier: Apache-2.0
#pragma once

// The triangular solve for a CPU; strip_plan.hpp describes the layout.

#include <Seira/ordered/mailbox.hpp>
#include <Seira/ordered/policy.hpp>
#include <Seira/sparse/impl/operands.hpp>
#include <Seira/sparse/impl/strip_plan.hpp>
#include <Seira/sparse/impl/values.hpp>

#include <cstdint>
#include <limits>

namespace Seira::Impl {

template <class Exec, class Scalar>
struct BandKernel {
  const StripPlan* plan;
  const Scalar* entries;
  const Scalar* pivots;
  bool divides;
  /// A slot is filled when its band is solved.
  Mailbox<bool> mailbox;

  /// `block` may be null for a plan that runs alone.
  void solve_on_host(const OrderedMember<Exec>* block, const Share<Scalar>& share) const;

  KOKKOS_FUNCTION void solve([[maybe_unused]] const OrderedMember<Exec>& block,
                             [[maybe_unused]] const Share<Scalar>& share) const {
    KOKKOS_IF_ON_HOST((solve_on_host(&block, share);))
  }
};

/// One triangle, planned and packed. `RangeSolve` describes the members.
template <class Exec, class Scalar>
class StripSolve {
 public:
  using Kernel = BandKernel<Exec, Scalar>;
  using Message = bool;
  using Policy = OrderedPolicy<Exec>;
  using SolvePolicy = Policy;

  struct Packed {
    Buffer<Scalar> entries;
    Buffer<Scalar> pivots;
    bool divides = false;
  };

  StripSolve(const Instance<Exec>& instance, const TriangleView& pattern, Purpose /*purpose*/,
             const Call& call)
      : m_pattern(pattern), m_plan(plan_strips(instance, pattern, call)) {}

  [[nodiscard]] const StripPlan& plan() const noexcept { return m_plan; }
  [[nodiscard]] std::int32_t levels() const noexcept { return m_plan.levels; }

  [[nodiscard]] Packed pack(const Instance<Exec>& instance, ValuesView<Scalar> values,
                            const Call& call) const;
  void adopt(Packed packed) noexcept { m_packed = std::move(packed); }

  [[nodiscard]] SolveShape shape(bool /*relaxed*/) const noexcept {
    const auto strips = static_cast<std::int32_t>(m_plan.strips.size());
    return {.pieces = m_plan.alone ? std::min(strips, 1) : strips,
            .slots = m_plan.alone ? 0 : m_plan.bands};
  }

  [[nodiscard]] Kernel kernel(bool /*relaxed*/, const Mailbox<Message>& mailbox) const {
    return {&m_plan, m_packed.entries.data(), m_packed.pivots.data(), m_packed.divides, mailbox};
  }

 private:
  TriangleView m_pattern;
  StripPlan m_plan;
  Packed m_packed;
};

}  // namespace Seira::Impl
