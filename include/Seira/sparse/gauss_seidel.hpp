// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/sparse/impl/solver_base.hpp>
#include <Seira/sparse/impl/sweep_kernel.hpp>
#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <memory>

namespace Seira {

/// Gauss-Seidel and successive over-relaxation in natural order: the serial method's iterates, up
/// to rounding. The matrix is taken, kept and ordered as by `TriangularSolver`.
template <OrderedSpace Exec, SparseScalar Scalar = double>
class GaussSeidel {
 public:
  using execution_space = Exec;
  using value_type = Scalar;

  /// Analyses the matrix, after the work already on the instance. The host waits for that work.
  template <IndexVectorOn<Exec> RowMap, IndexVectorOn<Exec> Entries,
            ScalarVectorOn<Exec, Scalar> Values>
  GaussSeidel(const Instance<Exec>& instance, const RowMap& row_map, const Entries& entries,
              const Values& values) {
    const Label label = values.label();
    const Impl::Call call{"GaussSeidel", label};
    const Impl::CheckScope checked =
        Impl::check_reading(instance, call, true, row_map, entries, values);
    m_state = std::make_unique<State>(
        instance, Impl::read_pattern(instance, row_map, entries, values.extent(0), call),
        values.extent(0), call);
    set_values(instance, values, call);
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
    State& self = Impl::state_of(m_state, call);
    const auto operands = self.operands(instance, b, x, Impl::Aliasing::None, call);
    const auto omega = static_cast<Impl::RealOf<Scalar>>(options.omega);
    if (!(omega > 0 && omega < 2)) {
      call.fail("omega is " + std::to_string(options.omega) + ", but must lie between 0 and 2");
    }
    if (options.sweeps < (options.from_zero ? 1 : 0)) {
      call.fail("cannot do " + std::to_string(options.sweeps) + " sweeps" +
                (options.from_zero ? " from zero" : ""));
    }
    if (self.rows() == 0) return;
    self.run(instance, call, b, x, [&] {
      const std::int64_t most =
          std::min(self.lower.method().most_columns(), self.upper.method().most_columns());
      operands.for_batches(most,
                           [&](const auto& batch) { self.launch(instance, batch, options, call); });
    });
  }

  /// Takes new values for the same structure, with no new analysis. The host waits for the
  /// instance; if a diagonal is zero, it throws and keeps the old values.
  template <ScalarVectorOn<Exec, Scalar> Values>
  void update_values(const Instance<Exec>& instance, const Values& values) {
    const Label label = values.label();
    set_values(instance, values, {"GaussSeidel::update_values", label});
  }

 private:
  struct State : Impl::SolverBase<Exec> {
    State(const Instance<Exec>& instance, const Impl::Pattern& pattern, std::size_t value_count,
          const Impl::Call& call)
        : Impl::SolverBase<Exec>(instance, pattern.rows, value_count),
          diagonal(Impl::select_diagonal(instance, pattern, call)),
          lower(instance, Impl::select(instance, pattern, Impl::Portion::Lower, call),
                Triangle::Lower, call),
          upper(instance, Impl::select(instance, pattern, Impl::Portion::Upper, call),
                Triangle::Upper, call, &lower) {}

    void launch(const Instance<Exec>& instance, const Impl::Operands<Scalar>& operands,
                const SweepOptions& options, const Impl::Call& call) {
      using Kernel = Impl::SweepKernel<Exec, Scalar>;
      const std::int64_t row_count = this->rows();
      const auto mean = static_cast<std::uint64_t>(
          (lower.pattern().entries + upper.pattern().entries) / row_count);
      const int lanes = static_cast<int>(
          std::bit_floor(std::clamp<std::uint64_t>(mean / 4, 1, Subgroup<Exec>::size)));
      const std::int32_t rows_per_piece = 2048 / lanes;
      const auto rest_pieces = static_cast<std::int32_t>((row_count - 1) / rows_per_piece + 1);
      const auto half = [&](auto& solved, const auto& other) -> typename Kernel::Half {
        return {solved.method().kernel(instance, matrix.pivots(), operands.count), other.pattern(),
                rest_pieces + solved.method().pieces()};
      };
      const Impl::Buffer<Scalar> rest(Impl::queue_of(instance), row_count * operands.count, call);
      Kernel kernel{{},
                    matrix.all.data(),
                    matrix.pivots().diagonal,
                    operands,
                    {rest.data(), 1, row_count},
                    static_cast<Impl::RealOf<Scalar>>(options.omega),
                    options.from_zero,
                    rest_pieces,
                    rows_per_piece,
                    lanes};
      if (options.direction != Sweep::Backward) kernel.halves[0] = half(lower, upper);
      if (options.direction != Sweep::Forward) kernel.halves[1] = half(upper, lower);
      const std::int64_t per_sweep =
          operands.count * (kernel.halves[0].pieces + kernel.halves[1].pieces);
      const std::int64_t most_sweeps = std::numeric_limits<std::int32_t>::max() / per_sweep;
      if (options.sweeps > most_sweeps) {
        call.fail("one call can do at most " + std::to_string(most_sweeps) +
                  " sweeps of this matrix");
      }
      parallel_for(instance, call.label, lower.method().policy(per_sweep * options.sweeps), kernel);
    }

    Impl::Pattern diagonal;
    Impl::Substitution<Exec, Scalar> lower;
    Impl::Substitution<Exec, Scalar> upper;
    Impl::MatrixValues<Scalar> matrix;
  };

  template <class Values>
  void set_values(const Instance<Exec>& instance, const Values& view, const Impl::Call& call) {
    State& self = Impl::state_of(m_state, call);
    const Impl::CheckScope checked = Impl::check_reading(instance, call, true, view);
    auto fresh = Impl::MatrixValues<Scalar>::copy(instance, self.values(instance, view, call),
                                                  view.extent(0), self.diagonal, call);
    self.run(instance, call, [&] {
      self.lower.set_values(instance, fresh.all.data(), fresh.pivots());
      self.upper.set_values(instance, fresh.all.data(), fresh.pivots());
      self.matrix = std::move(fresh);
    });
  }

  std::unique_ptr<State> m_state;
};

template <class Exec, class RowMap, class Entries, class Values>
GaussSeidel(const Instance<Exec>&, const RowMap&, const Entries&, const Values&)
    -> GaussSeidel<Exec, typename Values::non_const_value_type>;

template <class Exec, class Matrix>
GaussSeidel(const Instance<Exec>&, const Matrix&)
    -> GaussSeidel<Exec, typename Matrix::non_const_value_type>;

}  // namespace Seira
