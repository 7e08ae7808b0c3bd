// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/parallel_for.hpp>
#include <Seira/ordered/parallel_for.hpp>
#include <Seira/sparse/concepts.hpp>
#include <Seira/sparse/impl/ilu0_state.hpp>
#include <Seira/sparse/options.hpp>
#include <cstdint>
#include <memory>

namespace Seira {

/// The incomplete factorisation A = L U within A's own pattern, in natural order and without
/// pivoting. The matrix is taken, and uses are ordered, as by `TriangularSolver`.
template <OrderedSpace Exec, SparseScalar Scalar = double>
class Ilu0 {
 public:
  using execution_space = Exec;
  using value_type = Scalar;

  /// An empty solver, to be assigned later. Any use of it is an error.
  Ilu0() = default;

  /// Analyses and factorises, after the work already on the instance. The host waits for that
  /// work. A missing diagonal or a zero pivot is an error that names the row.
  template <IndexVectorOn<Exec> RowMap, IndexVectorOn<Exec> Entries,
            ScalarVectorOn<Exec, Scalar> Values>
  Ilu0(const Instance<Exec>& instance, const RowMap& row_map, const Entries& entries,
       const Values& values) {
    const Label label = values.label();
    const Impl::Call call{"Ilu0", label};
    const Impl::CallScope scope =
        Impl::check_reading(instance, call, true, row_map, entries, values);
    m_state = std::make_shared<State>(
        instance, Impl::read_pattern(instance, row_map, entries, values.extent(0), call),
        values.extent(0), call);
    m_state->factorise(instance, values, call);
  }

  template <CompressedRows Matrix>
  Ilu0(const Instance<Exec>& instance, const Matrix& matrix)
      : Ilu0(instance, matrix.graph.row_map, matrix.graph.entries, matrix.values) {}

  [[nodiscard]] std::int64_t rows() const {
    return Impl::state_of(m_state, {"Ilu0::rows", ""}).rows();
  }

  /// Solves L U x = b for each column, after the work already on the instance; the host does not
  /// wait for a GPU. `x` may be `b` itself, but may not overlap it otherwise.
  template <ColumnsOn<Exec, Scalar> B, WritableColumnsOn<Exec, Scalar> X>
  void apply(const Instance<Exec>& instance, const B& b, const X& x,
             const Label& label = "Seira::Ilu0::apply") const {
    apply(instance, b, x, Transpose::No, label);
  }

  /// The first transposed use analyses the transposes, and the host waits for the instance then.
  template <ColumnsOn<Exec, Scalar> B, WritableColumnsOn<Exec, Scalar> X>
  void apply(const Instance<Exec>& instance, const B& b, const X& x, Transpose transpose,
             const Label& label = "Seira::Ilu0::apply") const {
    const Impl::Call call{"Ilu0::apply", label};
    Impl::state_of(m_state, call).apply(instance, b, x, transpose, call);
  }

  /// `apply` as a stage of a program. The stage keeps the solver and the Views alive, and a
  /// run takes the values that the solver has then.
  template <ColumnsOn<Exec, Scalar> B, WritableColumnsOn<Exec, Scalar> X>
  [[nodiscard]] auto apply_stage(const B& b, const X& x,
                                 const Label& label = "Seira::Ilu0::apply_stage") const {
    return apply_stage(b, x, Transpose::No, label);
  }

  template <ColumnsOn<Exec, Scalar> B, WritableColumnsOn<Exec, Scalar> X>
  [[nodiscard]] auto apply_stage(const B& b, const X& x, Transpose transpose,
                                 const Label& label = "Seira::Ilu0::apply_stage") const {
    return Impl::solver_stage({"Ilu0::apply_stage", label}, m_state, b, x,
                              Impl::Aliasing::SameColumns, transpose);
  }

  /// Factorises new values for the same structure, with no new analysis. The host waits for the
  /// instance; if a pivot is zero, it throws and keeps the old factors.
  template <ScalarVectorOn<Exec, Scalar> Values>
  void update_values(const Instance<Exec>& instance, const Values& values) {
    const Label label = values.label();
    const Impl::Call call{"Ilu0::update_values", label};
    Impl::state_of(m_state, call).factorise(instance, values, call);
  }

 private:
  using State = Impl::Ilu0State<Exec, Scalar>;

  std::shared_ptr<State> m_state;
};

template <class Exec, class RowMap, class Entries, class Values>
Ilu0(const Instance<Exec>&, const RowMap&, const Entries&, const Values&)
    -> Ilu0<Exec, typename Values::non_const_value_type>;

template <class Exec, class Matrix>
Ilu0(const Instance<Exec>&, const Matrix&) -> Ilu0<Exec, typename Matrix::non_const_value_type>;

}  // namespace Seira
