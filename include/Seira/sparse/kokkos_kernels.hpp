// SPDX-License-Identifier: Apache-2.0
#pragma once

// Seira's solvers as preconditioners of Kokkos Kernels. This header alone needs that library, and
// Seira.hpp does not include it.

#include <KokkosSparse_Preconditioner.hpp>
#include <Seira/sparse/gauss_seidel.hpp>
#include <Seira/sparse/ilu0.hpp>
#include <Seira/sparse/impl/blend.hpp>
#include <Seira/sparse/triangular_solver.hpp>

#include <concepts>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace Seira {

/// One of Seira's sparse solvers, for the execution space and scalar of `Matrix`.
template <class T, class Matrix>
concept SolverFor =
    std::same_as<T, TriangularSolver<typename Matrix::execution_space,
                                     typename Matrix::non_const_value_type>> ||
    std::same_as<
        T, GaussSeidel<typename Matrix::execution_space, typename Matrix::non_const_value_type>> ||
    std::same_as<T, Ilu<typename Matrix::execution_space, typename Matrix::non_const_value_type>> ||
    std::same_as<T, Ilu0<typename Matrix::execution_space, typename Matrix::non_const_value_type>>;

/// Owns a solver, and applies it on Kokkos's default instance, where Kokkos Kernels' solvers work.
template <CompressedRows Matrix, SolverFor<Matrix> Solver>
class Preconditioner final : public KokkosSparse::Experimental::Preconditioner<Matrix> {
  using Exec = typename Matrix::execution_space;
  using Scalar = typename Matrix::non_const_value_type;
  using Device = Kokkos::Device<Exec, typename Matrix::memory_space>;
  static constexpr bool sweeps = std::same_as<Solver, GaussSeidel<Exec, Scalar>>;

 public:
  /// `solver` was made from `matrix`.
  Preconditioner(Matrix matrix, Solver solver)
      : m_matrix(std::move(matrix)), m_solver(std::move(solver)) {}

  /// Gauss-Seidel starts from zero each time. Without options it does one symmetric sweep.
  Preconditioner(Matrix matrix, Solver solver, const SweepOptions& options)
    requires std::same_as<Solver, GaussSeidel<typename Matrix::execution_space,
                                              typename Matrix::non_const_value_type>>
      : m_matrix(std::move(matrix)), m_solver(std::move(solver)), m_options(options) {
    m_options.from_zero = true;
  }

  /// y = beta y + alpha M x, after the work already on the default instance; the host does not wait
  /// for a GPU. `mode` is "N", "T" or "C"; Gauss-Seidel has "N" alone.
  void apply(const Kokkos::View<const Scalar*, Device>& x, const Kokkos::View<Scalar*, Device>& y,
             const char mode[] = "N", Scalar alpha = 1, Scalar beta = 0) const override {
    const Label label = "Seira::Preconditioner::apply";
    const Impl::Call call{"Preconditioner::apply", label};
    const std::size_t letter = std::string_view("NnTtCc").find(mode[0]);
    if (letter > (sweeps ? 1 : 5))
      call.fail(std::string("the mode \"") + mode + "\" is not supported");
    if (!m_computed) take_values();
    const auto transpose = static_cast<Transpose>(letter / 2);
    if (alpha == Scalar(1) && beta == Scalar(0) && x.data() != y.data())
      return solve(x, y, transpose);

    if (std::cmp_less(y.extent(0), m_solver.rows()))
      Impl::require_size("y", y.extent(0), m_solver.rows(), call);
    const Impl::Buffer<Scalar> solved(Impl::queue_of(m_instance), m_solver.rows(), call);
    solve(x, Kokkos::View<Scalar*, Device>(solved.data(), solved.size()), transpose);
    Seira::parallel_for(m_instance, label, Impl::LongRange<Exec>(0, std::ssize(solved)),
                        Impl::Blend<Scalar>{alpha, solved.data(), beta, y.data()});
  }

  /// Analyses the structure that the matrix's Views hold now, with the solver's options. It reads
  /// no values, so `compute` or the next `apply` must. After a failure nothing has changed.
  void initialize() override { initialize(m_matrix); }

  /// The same for another matrix, which takes the place of the first.
  void initialize(const Matrix& matrix) {
    const Label label = matrix.values.label();
    const Impl::Call call{"Preconditioner::initialize", label};
    auto& state = Impl::SolverAccess::state(m_solver);
    const auto options = Impl::state_of(state, call).options();
    const Impl::CallScope scope =
        Impl::check_reading(m_instance, call, true, matrix.graph.row_map, matrix.graph.entries);
    state = std::make_shared<std::remove_reference_t<decltype(*state)>>(
        m_instance, Impl::user_matrix(matrix), options, call);
    m_matrix = matrix;
    m_computed = false;
  }

  /// Takes the values that the matrix holds now; see the solver's `update_values`.
  void compute() override { take_values(); }

  void setParameters() override {}
  [[nodiscard]] bool isInitialized() const override { return true; }
  [[nodiscard]] bool isComputed() const override { return m_computed; }
  [[nodiscard]] bool hasTransposeApply() const override { return !sweeps; }

 private:
  void take_values() const {
    m_solver.update_values(m_instance, m_matrix.values);
    m_computed = true;
  }

  void solve(const Kokkos::View<const Scalar*, Device>& b, const Kokkos::View<Scalar*, Device>& x,
             [[maybe_unused]] Transpose transpose) const {
    if constexpr (sweeps) {
      m_solver.sweep(m_instance, b, x, m_options);
    } else if constexpr (std::derived_from<Solver, Ilu<Exec, Scalar>>) {
      m_solver.apply(m_instance, b, x, transpose);
    } else {
      m_solver.solve(m_instance, b, x, transpose);
    }
  }

  Instance<Exec> m_instance;
  Matrix m_matrix;
  mutable Solver m_solver;
  mutable bool m_computed = true;
  SweepOptions m_options{.direction = Sweep::Symmetric, .from_zero = true};
};

}  // namespace Seira
