// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/parallel_for.hpp>
#include <Seira/ordered/parallel_for.hpp>
#include <Seira/sparse/concepts.hpp>
#include <Seira/sparse/impl/triangular_state.hpp>
#include <Seira/sparse/options.hpp>
#include <cstdint>
#include <memory>

namespace Seira {

/// Solves T x = b for one triangle T of a sparse matrix in compressed rows. Entries of the other
/// triangle are ignored, rows may be unsorted, and duplicates are summed. The same input gives the
/// same bits on every run. It keeps its own copy of the matrix, and orders its own uses, on
/// whichever instances of one device they happen. Copies share one solver, as copies of a View
/// share its data, so a class that holds one can be a functor. Rows in messages count from 0.
template <OrderedSpace Exec, SparseScalar Scalar = double>
class TriangularSolver {
 public:
  using execution_space = Exec;
  using value_type = Scalar;

  /// An empty solver, to be assigned later. Any use of it is an error.
  TriangularSolver() = default;

  /// Analyses the matrix, after the work already on the instance. The host waits for that work.
  /// A bad offset or index, or a diagonal that is missing, zero or not finite, is an error that
  /// names the row.
  template <IndexVectorOn<Exec> RowMap, IndexVectorOn<Exec> Entries,
            ScalarVectorOn<Exec, Scalar> Values>
  TriangularSolver(const Instance<Exec>& instance, const RowMap& row_map, const Entries& entries,
                   const Values& values, Triangle triangle, Diagonal diagonal = Diagonal::Stored)
      : TriangularSolver(instance, Impl::as_matrix(row_map, entries, values), triangle, diagonal) {}

  template <CompressedRowsOn<Exec, Scalar> Matrix>
  TriangularSolver(const Instance<Exec>& instance, const Matrix& matrix, Triangle triangle,
                   Diagonal diagonal = Diagonal::Stored)
      : m_state(Impl::make_state<State>("TriangularSolver", instance, matrix,
                                        Impl::TriangularOptions{triangle, diagonal})) {}

  [[nodiscard]] std::int64_t rows() const {
    return Impl::state_of(m_state, {"TriangularSolver::rows", ""}).rows();
  }

  /// The length of the longest chain of dependent rows.
  [[nodiscard]] std::int64_t levels() const {
    return Impl::state_of(m_state, {"TriangularSolver::levels", ""}).levels();
  }

  /// Solves for each column, after the work already on the instance; the host does not wait for a
  /// GPU. `x` may be `b` itself, but may not overlap it otherwise.
  template <ColumnsOn<Exec, Scalar> B, WritableColumnsOn<Exec, Scalar> X>
  void solve(const Instance<Exec>& instance, const B& b, const X& x,
             const Label& label = "Seira::TriangularSolver::solve") const {
    solve(instance, b, x, Transpose::No, label);
  }

  /// The first transposed solve analyses the transpose, and the host waits for the instance then.
  template <ColumnsOn<Exec, Scalar> B, WritableColumnsOn<Exec, Scalar> X>
  void solve(const Instance<Exec>& instance, const B& b, const X& x, Transpose transpose,
             const Label& label = "Seira::TriangularSolver::solve") const {
    const Impl::Call call{"TriangularSolver::solve", label};
    State& state = Impl::state_of(m_state, call);
    state.run(instance, call, b, x, Impl::VectorUse::Solve,
              [&](const auto& operands) { state.solve(instance, operands, transpose, call); });
  }

  /// `solve` as a stage of a program. The stage keeps the solver and the Views alive, and a
  /// run takes the values that the solver has then.
  template <ColumnsOn<Exec, Scalar> B, WritableColumnsOn<Exec, Scalar> X>
  [[nodiscard]] auto solve_stage(
      const B& b, const X& x, const Label& label = "Seira::TriangularSolver::solve_stage") const {
    return solve_stage(b, x, Transpose::No, label);
  }

  template <ColumnsOn<Exec, Scalar> B, WritableColumnsOn<Exec, Scalar> X>
  [[nodiscard]] auto solve_stage(
      const B& b, const X& x, Transpose transpose,
      const Label& label = "Seira::TriangularSolver::solve_stage") const {
    return Impl::solver_stage({"TriangularSolver::solve_stage", label}, m_state, b, x,
                              Impl::VectorUse::Solve, transpose);
  }

  /// Takes new values for the same structure, with no new analysis. The host waits for the instance
  /// to check a stored diagonal, or the inverses of a deep triangle on a GPU. If a diagonal is
  /// refused, it throws and keeps the old values.
  template <ScalarVectorOn<Exec, Scalar> Values>
  void update_values(const Instance<Exec>& instance, const Values& values) {
    Impl::update_state("TriangularSolver::update_values", m_state, instance, values);
  }

 private:
  friend struct Impl::SolverAccess;
  using State = Impl::TriangularState<Exec, Scalar>;

  std::shared_ptr<State> m_state;
};

template <class Exec, class RowMap, class Entries, class Values, class... Rest>
TriangularSolver(const Instance<Exec>&, const RowMap&, const Entries&, const Values&, Triangle,
                 Rest...) -> TriangularSolver<Exec, typename Values::non_const_value_type>;

template <class Exec, class Matrix, class... Rest>
TriangularSolver(const Instance<Exec>&, const Matrix&, Triangle, Rest...)
    -> TriangularSolver<Exec, typename Matrix::non_const_value_type>;

}  // namespace Seira
