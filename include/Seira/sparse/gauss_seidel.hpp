// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/parallel_for.hpp>
#include <Seira/ordered/parallel_for.hpp>
#include <Seira/sparse/concepts.hpp>
#include <Seira/sparse/impl/gauss_seidel_state.hpp>
#include <Seira/sparse/options.hpp>
#include <cstdint>
#include <memory>

namespace Seira {

/// Gauss-Seidel and successive over-relaxation: the serial method's iterates, up to rounding. The
/// matrix is taken, kept and ordered as by `TriangularSolver`, but it may have columns beyond its
/// rows. Those are ghosts, which a sweep reads from a longer `x` and never writes.
template <OrderedSpace Exec, SparseScalar Scalar = double>
class GaussSeidel {
 public:
  using execution_space = Exec;
  using value_type = Scalar;

  /// An empty solver, to be assigned later. Any use of it is an error.
  GaussSeidel() = default;

  /// Analyses the matrix, after the work already on the instance. The host waits for that work.
  template <IndexVectorOn<Exec> RowMap, IndexVectorOn<Exec> Entries,
            ScalarVectorOn<Exec, Scalar> Values>
  GaussSeidel(const Instance<Exec>& instance, const RowMap& row_map, const Entries& entries,
              const Values& values, const GaussSeidelOptions& options = {})
      : GaussSeidel(instance, Impl::as_matrix(row_map, entries, values), options) {}

  template <CompressedRowsOn<Exec, Scalar> Matrix>
  GaussSeidel(const Instance<Exec>& instance, const Matrix& matrix,
              const GaussSeidelOptions& options = {})
      : m_state(Impl::make_state<State>("GaussSeidel", instance, matrix, options)) {}

  [[nodiscard]] std::int64_t rows() const {
    return Impl::state_of(m_state, {"GaussSeidel::rows", ""}).rows();
  }

  /// Improves each column of `x`, after the work already on the instance; the host does not wait
  /// for a GPU. All sweeps are one launch. `x` may not overlap `b`.
  template <ColumnsOn<Exec, Scalar> B, WritableColumnsOn<Exec, Scalar> X>
  void sweep(const Instance<Exec>& instance, const B& b, const X& x,
             const SweepOptions& options = {},
             const Label& label = "Seira::GaussSeidel::sweep") const {
    const Impl::Call call{"GaussSeidel::sweep", label};
    State& state = Impl::state_of(m_state, call);
    state.run(instance, call, b, x, Impl::check_sweep<Impl::RealOf<Scalar>>(options, call),
              [&](const auto& operands) { state.sweep(instance, operands, options, call); });
  }

  /// `sweep` as a stage of a program. The stage keeps the solver and the Views alive, and a run
  /// takes the values that the solver has then.
  template <ColumnsOn<Exec, Scalar> B, WritableColumnsOn<Exec, Scalar> X>
  [[nodiscard]] auto sweep_stage(const B& b, const X& x, const SweepOptions& options = {},
                                 const Label& label = "Seira::GaussSeidel::sweep_stage") const {
    const Impl::Call call{"GaussSeidel::sweep_stage", label};
    return Impl::solver_stage(call, m_state, b, x,
                              Impl::check_sweep<Impl::RealOf<Scalar>>(options, call), options);
  }

  /// Takes new values for the same structure, with no new analysis. The host waits for the
  /// instance; if a diagonal is refused, it throws and keeps the old values.
  template <ScalarVectorOn<Exec, Scalar> Values>
  void update_values(const Instance<Exec>& instance, const Values& values) {
    Impl::update_state("GaussSeidel::update_values", m_state, instance, values);
  }

 private:
  friend struct Impl::SolverAccess;
  using State = Impl::GaussSeidelState<Exec, Scalar>;

  std::shared_ptr<State> m_state;
};

template <class Exec, class RowMap, class Entries, class Values>
GaussSeidel(const Instance<Exec>&, const RowMap&, const Entries&, const Values&,
            const GaussSeidelOptions& = {})
    -> GaussSeidel<Exec, typename Values::non_const_value_type>;

template <class Exec, class Matrix>
GaussSeidel(const Instance<Exec>&, const Matrix&, const GaussSeidelOptions& = {})
    -> GaussSeidel<Exec, typename Matrix::non_const_value_type>;

}  // namespace Seira
