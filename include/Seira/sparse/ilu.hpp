// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/parallel_for.hpp>
#include <Seira/ordered/parallel_for.hpp>
#include <Seira/sparse/concepts.hpp>
#include <Seira/sparse/impl/ilu_state.hpp>
#include <Seira/sparse/options.hpp>
#include <cstdint>
#include <memory>

namespace Seira {

/// The incomplete factorisation A = L U with a level of fill, and without pivoting. The matrix is
/// taken, and uses are ordered, as by `TriangularSolver`. Columns beyond the rows are dropped, and
/// a diagonal entry that is not stored counts as zero.
template <OrderedSpace Exec, SparseScalar Scalar = double>
class Ilu {
 public:
  using execution_space = Exec;
  using value_type = Scalar;

  /// An empty solver, to be assigned later. Any use of it is an error.
  Ilu() = default;

  /// Analyses and factorises, after the work already on the instance. The host waits for that
  /// work. A pivot that is zero or not finite is an error that names the row.
  template <IndexVectorOn<Exec> RowMap, IndexVectorOn<Exec> Entries,
            ScalarVectorOn<Exec, Scalar> Values>
  Ilu(const Instance<Exec>& instance, const RowMap& row_map, const Entries& entries,
      const Values& values, const IluOptions& options = {})
      : Ilu(instance, Impl::as_matrix(row_map, entries, values), options) {}

  template <CompressedRowsOn<Exec, Scalar> Matrix>
  Ilu(const Instance<Exec>& instance, const Matrix& matrix, const IluOptions& options = {})
      : m_state(Impl::make_state<State>("Ilu", instance, matrix, options)) {}

  [[nodiscard]] std::int64_t rows() const {
    return Impl::state_of(m_state, {"Ilu::rows", ""}).rows();
  }

  /// Of L and U together, without the unit diagonal of L.
  [[nodiscard]] std::int64_t entries() const {
    return Impl::state_of(m_state, {"Ilu::entries", ""}).entries();
  }

  /// Solves L U x = b for each column, after the work already on the instance; the host does not
  /// wait for a GPU. `x` may be `b` itself, but may not overlap it otherwise.
  template <ColumnsOn<Exec, Scalar> B, WritableColumnsOn<Exec, Scalar> X>
  void apply(const Instance<Exec>& instance, const B& b, const X& x,
             const Label& label = "Seira::Ilu::apply") const {
    apply(instance, b, x, Transpose::No, label);
  }

  /// The first transposed use analyses the transposes, and the host waits for the instance then.
  template <ColumnsOn<Exec, Scalar> B, WritableColumnsOn<Exec, Scalar> X>
  void apply(const Instance<Exec>& instance, const B& b, const X& x, Transpose transpose,
             const Label& label = "Seira::Ilu::apply") const {
    const Impl::Call call{"Ilu::apply", label};
    State& state = Impl::state_of(m_state, call);
    state.run(instance, call, b, x, Impl::VectorUse::Solve,
              [&](const auto& operands) { state.solve(instance, operands, transpose, call); });
  }

  /// `apply` as a stage of a program. The stage keeps the solver and the Views alive, and a
  /// run takes the values that the solver has then.
  template <ColumnsOn<Exec, Scalar> B, WritableColumnsOn<Exec, Scalar> X>
  [[nodiscard]] auto apply_stage(const B& b, const X& x,
                                 const Label& label = "Seira::Ilu::apply_stage") const {
    return apply_stage(b, x, Transpose::No, label);
  }

  template <ColumnsOn<Exec, Scalar> B, WritableColumnsOn<Exec, Scalar> X>
  [[nodiscard]] auto apply_stage(const B& b, const X& x, Transpose transpose,
                                 const Label& label = "Seira::Ilu::apply_stage") const {
    return Impl::solver_stage({"Ilu::apply_stage", label}, m_state, b, x, Impl::VectorUse::Solve,
                              transpose);
  }

  /// Factorises new values for the same structure, with no new analysis. The host waits for the
  /// instance; if a pivot is refused, it throws and keeps the old factors.
  template <ScalarVectorOn<Exec, Scalar> Values>
  void update_values(const Instance<Exec>& instance, const Values& values) {
    Impl::update_state("Ilu::update_values", m_state, instance, values);
  }

 private:
  friend struct Impl::SolverAccess;
  using State = Impl::IluState<Exec, Scalar>;

  std::shared_ptr<State> m_state;
};

template <class Exec, class RowMap, class Entries, class Values>
Ilu(const Instance<Exec>&, const RowMap&, const Entries&, const Values&, const IluOptions& = {})
    -> Ilu<Exec, typename Values::non_const_value_type>;

template <class Exec, class Matrix>
Ilu(const Instance<Exec>&, const Matrix&, const IluOptions& = {})
    -> Ilu<Exec, typename Matrix::non_const_value_type>;

}  // namespace Seira
