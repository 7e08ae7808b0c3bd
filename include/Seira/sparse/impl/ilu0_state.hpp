// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/program/impl/control.hpp>
#include <Seira/sparse/impl/factor_kernels.hpp>
#include <Seira/sparse/impl/solver_stage.hpp>

#include <cstddef>
#include <utility>

namespace Seira::Impl {

/// All that an `Ilu0` keeps. Its stages share it.
template <class Exec, class Scalar>
class Ilu0State : public SolverBase<Exec> {
  using GpuKernel = EntryFactor<Exec, Scalar>;

 public:
  Ilu0State(const Instance<Exec>& instance, Pattern pattern, std::size_t value_count,
            const Call& call)
      : SolverBase<Exec>(instance, pattern.rows, value_count),
        m_matrix(merge_duplicates(instance, std::move(pattern), call)),
        m_diagonal(select_diagonal(instance, m_matrix.pattern, call)),
        m_lower(instance, select(instance, m_matrix.pattern, Portion::Lower, call), Triangle::Lower,
                call),
        m_upper(instance, select(instance, m_matrix.pattern, Portion::Upper, call), Triangle::Upper,
                call) {
    if constexpr (is_gpu<Exec>) {
      m_tasks = plan_factor(instance, m_matrix.pattern.view(), m_lower.method().plan(),
                            Subgroup<Exec>::size, GpuKernel::threads, call);
    }
  }

  template <class Values>
  void factorise(const Instance<Exec>& instance, const Values& view, const Call& call) {
    const CallScope scope = check_reading(instance, call, true, view);
    const auto values = this->values(instance, view, call);
    MatrixValues<Scalar> fresh;
    fresh.all = {queue_of(instance), static_cast<std::size_t>(m_matrix.pattern.entries), call};
    this->run(instance, call, [&] { launch_factorisation(instance, values, fresh.all.data()); });
    fresh.find_pivots(instance, m_diagonal, "pivot", call);
    this->run(instance, call, [&] {
      m_lower.set_values(instance, fresh.all.data(), {});
      m_upper.set_values(instance, fresh.all.data(), fresh.pivots());
      m_factors = std::move(fresh);
    });
  }

  template <class B, class X>
  void apply(const Instance<Exec>& instance, const B& b, const X& x, Transpose transpose,
             const Call& call) {
    const auto operands = this->operands(b, x, Aliasing::SameColumns, call);
    this->run(instance, call, b, x, [&] {
      first_factor(transpose).solve(instance, operands, transpose, call);
      second_factor(transpose).solve(instance, in_place(operands), transpose, call);
    });
  }

  [[nodiscard]] auto bind(Binding<Exec>& binding, const Operands<Scalar>& operands,
                          Transpose transpose, const Call& call) {
    const auto stage = [&](Substitution<Exec, Scalar>& factor, const Operands<Scalar>& its) {
      return stage_of<TeamUse::Subteam>(call.label,
                                        factor.work(binding.instance, its, transpose, call));
    };
    using Solve = decltype(stage(m_lower, operands));
    return Sequence<Solve, Solve>{{stage(first_factor(transpose), operands),
                                   stage(second_factor(transpose), in_place(operands))}};
  }

 private:
  Substitution<Exec, Scalar>& first_factor(Transpose transpose) {
    return transpose == Transpose::No ? m_lower : m_upper;
  }
  Substitution<Exec, Scalar>& second_factor(Transpose transpose) {
    return transpose == Transpose::No ? m_upper : m_lower;
  }
  static Operands<Scalar> in_place(const Operands<Scalar>& operands) {
    return {operands.x.as_const(), operands.x, operands.count};
  }

  void launch_factorisation(const Instance<Exec>& instance, Vector<const Scalar> values,
                            Scalar* out) {
    const Label label = "Seira::Ilu0::factorise";
    const Factorisation<Scalar> job{m_matrix.pattern.view(),
                                    m_matrix.sum_offsets.data(),
                                    m_matrix.sources.data(),
                                    m_diagonal.sources.data(),
                                    values,
                                    out};
    if constexpr (is_gpu<Exec>) {
      OrderedPolicy<Exec, RegistersFor<GpuKernel::threads, factor_teams_per_multiprocessor>,
                    FilledMailboxesOnly>
          policy(std::ssize(m_tasks) / GpuKernel::threads, GpuKernel::threads);
      policy.set_scratch_size(0, Kokkos::PerTeam(GpuKernel::scratch_bytes));
      parallel_for(
          instance, label, policy,
          GpuKernel{job, m_tasks.data(), m_mailboxes.on(instance, m_matrix.pattern.entries)});
    } else {
      parallel_for(instance, label, m_lower.method().policy(m_lower.method().pieces()),
                   ChunkFactor<Exec, Scalar>{job, ChunksView::of(m_lower.method().plan())});
    }
  }

  MergedPattern m_matrix;
  Pattern m_diagonal;
  Substitution<Exec, Scalar> m_lower;
  Substitution<Exec, Scalar> m_upper;
  MatrixValues<Scalar> m_factors;
  // For a GPU.
  Buffer<FactorTask> m_tasks;
  SolverMailboxes<Scalar> m_mailboxes;
};

}  // namespace Seira::Impl
