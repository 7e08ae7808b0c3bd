// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/sparse/impl/solver_stage.hpp>
#include <Seira/sparse/impl/sweep_kernel.hpp>

#include <memory>

namespace Seira::Impl {

/// Throws for options that are out of range.
template <class Real>
VectorUse check_sweep(const SweepOptions& options, const Call& call) {
  const auto omega = static_cast<Real>(options.omega);
  if (!(omega > 0 && omega < 2)) {
    call.fail("omega is " + std::to_string(options.omega) + ", but must lie between 0 and 2");
  }
  if (options.sweeps < (options.from_zero ? 1 : 0)) {
    call.fail("cannot do " + std::to_string(options.sweeps) + " sweeps" +
              (options.from_zero ? " from zero" : ""));
  }
  return options.from_zero ? VectorUse::SweepFromZero : VectorUse::Sweep;
}

/// All that a `GaussSeidel` keeps. Its stages share it.
template <class Exec, class Scalar>
class GaussSeidelState : public SolverBase<Exec> {
  using Half = Substitution<Exec, Scalar>;
  using Work = OrderedWork<typename Half::Method::Policy, SweepKernel<Exec, Scalar>>;

 public:
  /// The analysis. The state needs values before any other use.
  GaussSeidelState(const Instance<Exec>& instance, const UserMatrix& matrix,
                   const GaussSeidelOptions& options, const Call& call);

  [[nodiscard]] const GaussSeidelOptions& options() const noexcept { return m_options; }

  void set_values(const Instance<Exec>& instance, UserValues<Scalar> values, const Call& call);

  void sweep(const Instance<Exec>& instance, const Operands<Scalar>& operands,
             const SweepOptions& options, const Call& call);

  [[nodiscard]] auto bind(Binding<Exec>& binding, const Operands<Scalar>& operands,
                          const SweepOptions& options, const Call& call) {
    const auto rest = std::make_shared<const Buffer<Scalar>>(queue_of(binding.instance),
                                                             this->rows() * operands.count, call);
    binding.temporaries.push_back(rest);
    return stage_of<solver_teams<Exec>>(call.label,
                                        work(binding.instance, operands, options, *rest, call));
  }

 private:
  /// What both halves need together.
  [[nodiscard]] SolveShape shape(bool relaxed);

  /// All sweeps as ordered work. `rest` has room for the right-hand sides of their substitutions.
  [[nodiscard]] Work work(const Instance<Exec>& instance, const Operands<Scalar>& operands,
                          const SweepOptions& options, const Buffer<Scalar>& rest,
                          const Call& call);

  GaussSeidelOptions m_options;
  Half m_lower;
  Half m_upper;
  MatrixValues<Scalar> m_matrix;
  typename Half::Mailboxes m_mailboxes;
};

}  // namespace Seira::Impl
