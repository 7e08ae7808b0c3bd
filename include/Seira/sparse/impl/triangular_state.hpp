// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/sparse/impl/solver_stage.hpp>
#include <Seira/sparse/impl/substitution.hpp>

#include <cstddef>
#include <cstdint>
#include <utility>

namespace Seira::Impl {

/// All that a `TriangularSolver` keeps. Its stages share it.
template <class Exec, class Scalar>
class TriangularState : public SolverBase<Exec> {
 public:
  TriangularState(const Instance<Exec>& instance, const Pattern& pattern, std::size_t value_count,
                  Triangle triangle, Diagonal kind, const Call& call)
      : SolverBase<Exec>(instance, pattern.rows, value_count),
        m_diagonal(kind == Diagonal::Stored ? select_diagonal(instance, pattern, call) : Pattern()),
        m_substitution(instance, select(instance, pattern, portion_of(triangle), call), triangle,
                       call),
        m_levels(m_substitution.method().levels()) {}

  [[nodiscard]] std::int64_t levels() const noexcept { return m_levels; }

  template <class Values>
  void set_values(const Instance<Exec>& instance, const Values& view, const Call& call) {
    const CallScope scope = check_reading(instance, call, m_diagonal.rows > 0, view);
    auto fresh = MatrixValues<Scalar>::copy(instance, this->values(instance, view, call),
                                            view.extent(0), m_diagonal, call);
    this->run(instance, call, [&] {
      m_substitution.set_values(instance, fresh.all.data(), fresh.pivots());
      m_matrix = std::move(fresh);
    });
  }

  template <class B, class X>
  void solve(const Instance<Exec>& instance, const B& b, const X& x, Transpose transpose,
             const Call& call) {
    const auto operands = this->operands(b, x, Aliasing::SameColumns, call);
    this->run(instance, call, b, x,
              [&] { m_substitution.solve(instance, operands, transpose, call); });
  }

  [[nodiscard]] auto bind(Binding<Exec>& binding, const Operands<Scalar>& operands,
                          Transpose transpose, const Call& call) {
    return stage_of<TeamUse::Subteam>(
        call.label, m_substitution.work(binding.instance, operands, transpose, call));
  }

 private:
  Pattern m_diagonal;  ///< without rows for a unit diagonal
  Substitution<Exec, Scalar> m_substitution;
  std::int64_t m_levels;
  MatrixValues<Scalar> m_matrix;
};

}  // namespace Seira::Impl
