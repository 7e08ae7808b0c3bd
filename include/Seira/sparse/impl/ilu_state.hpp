// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/program/impl/control.hpp>
#include <Seira/sparse/impl/factor_plan.hpp>
#include <Seira/sparse/impl/solver_stage.hpp>
#include <Seira/sparse/impl/substitution.hpp>

namespace Seira::Impl {

/// All that an `Ilu` keeps. Its stages share it.
template <class Exec, class Scalar>
class IluState : public SolverBase<Exec> {
  using Factor = Substitution<Exec, Scalar>;

 public:
  /// The analysis. The state needs values before any other use.
  IluState(const Instance<Exec>& instance, const UserMatrix& matrix, const IluOptions& options,
           const Call& call);

  [[nodiscard]] const IluOptions& options() const noexcept { return m_options; }
  [[nodiscard]] std::int64_t entries() const noexcept { return this->structure().pattern.entries; }

  /// Factorises.
  void set_values(const Instance<Exec>& instance, UserValues<Scalar> values, const Call& call);

  void solve(const Instance<Exec>& instance, const Operands<Scalar>& operands, Transpose transpose,
             const Call& call) {
    first_factor(transpose).solve(instance, operands, transpose, m_mailboxes, call);
    second_factor(transpose).solve(instance, in_place(operands), transpose, m_mailboxes, call);
  }

  [[nodiscard]] auto bind(Binding<Exec>& binding, const Operands<Scalar>& operands,
                          Transpose transpose, const Call& call) {
    const auto stage = [&](Factor& factor, const Operands<Scalar>& its) {
      return stage_of<solver_teams<Exec>>(
          call.label, factor.work(binding.instance, its, transpose, m_mailboxes, call));
    };
    using Solve = decltype(stage(m_lower, operands));
    return Sequence<Solve, Solve>{{stage(first_factor(transpose), operands),
                                   stage(second_factor(transpose), in_place(operands))}};
  }

 private:
  Factor& first_factor(Transpose transpose) {
    return transpose == Transpose::No ? m_lower : m_upper;
  }
  Factor& second_factor(Transpose transpose) {
    return transpose == Transpose::No ? m_upper : m_lower;
  }
  static Operands<Scalar> in_place(const Operands<Scalar>& operands) {
    return {operands.x.as_const(), operands.x, operands.count};
  }

  IluOptions m_options;
  Factor m_lower;
  Factor m_upper;
  /// For a GPU.
  FactorPlan m_plan;
  MatrixValues<Scalar> m_factors;
  typename Factor::Mailboxes m_mailboxes;
};

}  // namespace Seira::Impl
