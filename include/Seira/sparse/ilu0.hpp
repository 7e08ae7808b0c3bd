// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/sparse/impl/factor_kernels.hpp>
#include <Seira/sparse/impl/solver_base.hpp>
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

  /// Analyses and factorises, after the work already on the instance. The host waits for that
  /// work. A missing diagonal or a zero pivot is an error that names the row.
  template <IndexVectorOn<Exec> RowMap, IndexVectorOn<Exec> Entries,
            ScalarVectorOn<Exec, Scalar> Values>
  Ilu0(const Instance<Exec>& instance, const RowMap& row_map, const Entries& entries,
       const Values& values) {
    const Label label = values.label();
    const Impl::Call call{"Ilu0", label};
    const Impl::CheckScope checked =
        Impl::check_reading(instance, call, true, row_map, entries, values);
    Impl::Pattern pattern = Impl::read_pattern(instance, row_map, entries, values.extent(0), call);
    m_state = std::make_unique<State>(instance,
                                      Impl::merge_duplicates(instance, std::move(pattern), call),
                                      values.extent(0), call);
    factorise(instance, values, call);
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
    State& self = Impl::state_of(m_state, call);
    const auto operands = self.operands(instance, b, x, Impl::Aliasing::SameColumns, call);
    const bool plain = transpose == Transpose::No;
    self.run(instance, call, b, x, [&] {
      (plain ? self.lower : self.upper).solve(instance, operands, transpose, call);
      (plain ? self.upper : self.lower)
          .solve(instance, {operands.x.as_const(), operands.x, operands.count}, transpose, call);
    });
  }

  /// Factorises new values for the same structure, with no new analysis. The host waits for the
  /// instance; if a pivot is zero, it throws and keeps the old factors.
  template <ScalarVectorOn<Exec, Scalar> Values>
  void update_values(const Instance<Exec>& instance, const Values& values) {
    const Label label = values.label();
    factorise(instance, values, {"Ilu0::update_values", label});
  }

 private:
  using EntryFactor = Impl::EntryFactor<Exec, Scalar>;

  struct State : Impl::SolverBase<Exec> {
    State(const Instance<Exec>& instance, Impl::MergedPattern its_matrix, std::size_t value_count,
          const Impl::Call& call)
        : Impl::SolverBase<Exec>(instance, its_matrix.pattern.rows, value_count),
          matrix(std::move(its_matrix)),
          diagonal(Impl::select_diagonal(instance, matrix.pattern, call)),
          lower(instance, Impl::select(instance, matrix.pattern, Impl::Portion::Lower, call),
                Triangle::Lower, call),
          upper(instance, Impl::select(instance, matrix.pattern, Impl::Portion::Upper, call),
                Triangle::Upper, call) {
      if constexpr (Impl::is_gpu<Exec>) {
        tasks = Impl::plan_factor(instance, matrix.pattern.view(), lower.method().plan(),
                                  Subgroup<Exec>::size, EntryFactor::threads, call);
      }
    }

    void launch(const Instance<Exec>& instance, Impl::Vector<const Scalar> values, Scalar* out) {
      const Label label = "Seira::Ilu0::factorise";
      const Impl::Factorisation<Scalar> job{matrix.pattern.view(),
                                            matrix.sum_offsets.data(),
                                            matrix.sources.data(),
                                            diagonal.sources.data(),
                                            values,
                                            out};
      if constexpr (Impl::is_gpu<Exec>) {
        Impl::provide_mailbox(mailbox, instance, matrix.pattern.entries);
        OrderedPolicy<Exec, Impl::RegistersFor<EntryFactor::threads, 2>> policy(
            std::ssize(tasks) / EntryFactor::threads, EntryFactor::threads);
        policy.set_mailbox_only().set_scratch_size(0, Kokkos::PerTeam(EntryFactor::scratch_bytes));
        parallel_for(instance, label, policy, EntryFactor{job, tasks.data(), mailbox});
      } else {
        parallel_for(
            instance, label, lower.method().policy(lower.method().pieces()),
            Impl::ChunkFactor<Exec, Scalar>{job, Impl::ChunksView::of(lower.method().plan())});
      }
    }

    Impl::MergedPattern matrix;
    Impl::Pattern diagonal;
    Impl::Substitution<Exec, Scalar> lower;
    Impl::Substitution<Exec, Scalar> upper;
    Impl::MatrixValues<Scalar> factors;
    /// For a GPU.
    Impl::Buffer<Impl::FactorTask> tasks;
    Mailbox<Scalar> mailbox;
  };

  template <class Values>
  void factorise(const Instance<Exec>& instance, const Values& view, const Impl::Call& call) {
    State& self = Impl::state_of(m_state, call);
    const Impl::CheckScope checked = Impl::check_reading(instance, call, true, view);
    const auto values = self.values(instance, view, call);
    Impl::MatrixValues<Scalar> fresh;
    fresh.all = {Impl::queue_of(instance), static_cast<std::size_t>(self.matrix.pattern.entries),
                 call};
    self.run(instance, call, [&] { self.launch(instance, values, fresh.all.data()); });
    fresh.find_pivots(instance, self.diagonal, "pivot", call);
    self.run(instance, call, [&] {
      self.lower.set_values(instance, fresh.all.data(), {});
      self.upper.set_values(instance, fresh.all.data(), fresh.pivots());
      self.factors = std::move(fresh);
    });
  }

  std::unique_ptr<State> m_state;
};

template <class Exec, class RowMap, class Entries, class Values>
Ilu0(const Instance<Exec>&, const RowMap&, const Entries&, const Values&)
    -> Ilu0<Exec, typename Values::non_const_value_type>;

template <class Exec, class Matrix>
Ilu0(const Instance<Exec>&, const Matrix&) -> Ilu0<Exec, typename Matrix::non_const_value_type>;

}  // namespace Seira
