// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/sparse/impl/solver_stage.hpp>
#include <Seira/sparse/impl/substitution.hpp>

#include <cstdint>

namespace Seira::Impl {

struct TriangularOptions {
  Triangle triangle;
  Diagonal diagonal;
};

/// All that a `TriangularSolver` keeps. Its stages share it.
template <class Exec, class Scalar>
class TriangularState : public SolverBase<Exec> {
 public:
  /// The analysis. The state needs values before any other use.
  TriangularState(const Instance<Exec>& instance, const UserMatrix& matrix,
                  const TriangularOptions& options, const Call& call);

  [[nodiscard]] const TriangularOptions& options() const noexcept { return m_options; }
  [[nodiscard]] std::int64_t levels() const noexcept { return m_levels; }

  void set_values(const Instance<Exec>& instance, UserValues<Scalar> values, const Call& call);

  void solve(const Instance<Exec>& instance, const Operands<Scalar>& operands, Transpose transpose,
             const Call& call) {
    m_substitution.solve(instance, operands, transpose, m_mailboxes, call);
  }

  [[nodiscard]] auto bind(Binding<Exec>& binding, const Operands<Scalar>& operands,
                          Transpose transpose, const Call& call) {
    return stage_of<solver_teams<Exec>>(
        call.label, m_substitution.work(binding.instance, operands, transpose, m_mailboxes, call));
  }

 private:
  TriangularOptions m_options;
  Substitution<Exec, Scalar> m_substitution;
  std::int64_t m_levels;
  MatrixValues<Scalar> m_matrix;
  typename Substitution<Exec, Scalar>::Mailboxes m_mailboxes;
};

}  // namespace Seira::Impl
