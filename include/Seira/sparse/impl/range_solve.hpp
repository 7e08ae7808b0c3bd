// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/ordered/policy.hpp>
#include <Seira/sparse/impl/range_kernel.hpp>
#include <Seira/sparse/impl/values.hpp>

#include <cstdint>
#include <utility>

namespace Seira::Impl {

/// One triangle, planned and packed for a GPU. `StripSolve` has the same members for a CPU.
template <class Exec, class Scalar>
class RangeSolve {
  static constexpr int threads = 512;
  /// Wider scalars need more registers and more scratch.
  static constexpr bool wide = sizeof(Scalar) > sizeof(double);
  /// With fewer registers than this leaves, the kernel would spill.
  using Bounds = Kokkos::LaunchBounds<wide ? threads : 3 * threads / 2, 1>;

 public:
  using Kernel = RangeKernel<Exec, Scalar>;
  /// What the kernel's mailbox carries.
  using Message = Scalar;
  using Policy = OrderedPolicy<Exec, Bounds>;
  /// For work that does nothing but solve.
  using SolvePolicy = OrderedPolicy<Exec, Bounds, FilledMailboxesOnly>;

  /// Inverses do not serve a relaxed solve, which then has values of its own.
  struct Packed {
    RangeValues<Scalar> fastest;
    RangeValues<Scalar> relaxed;
  };

  /// The pattern must outlive it.
  RangeSolve(const Instance<Exec>& instance, const TriangleView& pattern, Purpose purpose,
             const Call& call);

  [[nodiscard]] RangePlans& plans() noexcept { return m_plans; }
  [[nodiscard]] std::int32_t levels() const noexcept { return m_plans.levels; }

  /// Solves go on with the old values until the new ones are adopted.
  [[nodiscard]] Packed pack(const Instance<Exec>& instance, ValuesView<Scalar> values,
                            const Call& call);
  void adopt(Packed packed) noexcept { m_packed = std::move(packed); }

  [[nodiscard]] SolveShape shape(bool relaxed) const;
  [[nodiscard]] Kernel kernel(bool relaxed, const Mailbox<Message>& mailbox) const;

 private:
  static constexpr RangeLimits limits{Subgroup<Exec>::size, wide ? 2048 : 4096};

  [[nodiscard]] const RangeValues<Scalar>& values_for(bool relaxed) const;
  [[nodiscard]] const RangePlan& plan_for(bool relaxed) const;

  TriangleView m_pattern;
  Purpose m_purpose;
  RangePlans m_plans;
  Packed m_packed;
};

}  // namespace Seira::Impl
