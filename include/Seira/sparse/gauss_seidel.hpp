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

/// Gauss-Seidel and successive over-relaxation in natural order: the serial method's iterates, up
/// to rounding. The matrix is taken, kept and ordered as by `TriangularSolver`.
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
              const Values& values) {
    const Label label = values.label();
    const Impl::Call call{"GaussSeidel", label};
    const Impl::CallScope scope =
        Impl::check_reading(instance, call, true, row_map, entries, values);
    m_state = std::make_shared<State>(
        instance, Impl::read_pattern(instance, row_map, entries, values.extent(0), call),
        values.extent(0), call);
    m_state->set_values(instance, values, call);
  }

  template <CompressedRows Matrix>
  GaussSeidel(const Instance<Exec>& instance, const Matrix& matrix)
      : GaussSeidel(instance, matrix.graph.row_map, matrix.graph.entries, matrix.values) {}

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
    Impl::state_of(m_state, call).sweep(instance, b, x, options, call);
  }

  /// `sweep` as a stage of a program. The stage keeps the solver and the Views alive, and a run
  /// takes the values that the solver has then.
  template <ColumnsOn<Exec, Scalar> B, WritableColumnsOn<Exec, Scalar> X>
  [[nodiscard]] auto sweep_stage(const B& b, const X& x, const SweepOptions& options = {},
                                 const Label& label = "Seira::GaussSeidel::sweep_stage") const {
    const Impl::Call call{"GaussSeidel::sweep_stage", label};
    return Impl::solver_stage(call, m_state, b, x, Impl::Aliasing::None,
                              State::checked(options, call));
  }

  /// Takes new values for the same structure, with no new analysis. The host waits for the
  /// instance; if a diagonal is zero, it throws and keeps the old values.
  template <ScalarVectorOn<Exec, Scalar> Values>
  void update_values(const Instance<Exec>& instance, const Values& values) {
    const Label label = values.label();
    const Impl::Call call{"GaussSeidel::update_values", label};
    Impl::state_of(m_state, call).set_values(instance, values, call);
  }

 private:
  using State = Impl::GaussSeidelState<Exec, Scalar>;

  std::shared_ptr<State> m_state;
};

template <class Exec, class RowMap, class Entries, class Values>
GaussSeidel(const Instance<Exec>&, const RowMap&, const Entries&, const Values&)
    -> GaussSeidel<Exec, typename Values::non_const_value_type>;

template <class Exec, class Matrix>
GaussSeidel(const Instance<Exec>&, const Matrix&)
    -> GaussSeidel<Exec, typename Matrix::non_const_value_type>;

}  // namespace Seira
