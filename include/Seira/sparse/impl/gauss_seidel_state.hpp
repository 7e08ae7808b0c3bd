// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/sparse/impl/solver_stage.hpp>
#include <Seira/sparse/impl/sweep_kernel.hpp>
#include <Seira/sparse/impl/sweep_tuning.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <utility>

namespace Seira::Impl {

/// All that a `GaussSeidel` keeps. Its stages share it.
template <class Exec, class Scalar>
class GaussSeidelState : public SolverBase<Exec> {
  using Kernel = SweepKernel<Exec, Scalar>;
  using Half = Substitution<Exec, Scalar>;

 public:
  GaussSeidelState(const Instance<Exec>& instance, const Pattern& pattern, std::size_t value_count,
                   const Call& call)
      : SolverBase<Exec>(instance, pattern.rows, value_count),
        m_diagonal(select_diagonal(instance, pattern, call)),
        m_lower(instance, select(instance, pattern, Portion::Lower, call), Triangle::Lower, call),
        m_upper(instance, select(instance, pattern, Portion::Upper, call), Triangle::Upper, call,
                &m_lower) {}

  static SweepOptions checked(const SweepOptions& options, const Call& call) {
    const auto omega = static_cast<RealOf<Scalar>>(options.omega);
    if (!(omega > 0 && omega < 2)) {
      call.fail("omega is " + std::to_string(options.omega) + ", but must lie between 0 and 2");
    }
    if (options.sweeps < (options.from_zero ? 1 : 0)) {
      call.fail("cannot do " + std::to_string(options.sweeps) + " sweeps" +
                (options.from_zero ? " from zero" : ""));
    }
    return options;
  }

  template <class Values>
  void set_values(const Instance<Exec>& instance, const Values& view, const Call& call) {
    const CallScope scope = check_reading(instance, call, true, view);
    auto fresh = MatrixValues<Scalar>::copy(instance, this->values(instance, view, call),
                                            view.extent(0), m_diagonal, call);
    this->run(instance, call, [&] {
      m_lower.set_values(instance, fresh.all.data(), fresh.pivots());
      m_upper.set_values(instance, fresh.all.data(), fresh.pivots());
      m_matrix = std::move(fresh);
    });
  }

  template <class B, class X>
  void sweep(const Instance<Exec>& instance, const B& b, const X& x, const SweepOptions& options,
             const Call& call) {
    const auto operands = this->operands(b, x, Aliasing::None, call);
    (void)checked(options, call);
    this->run(instance, call, b, x, [&] {
      const std::int64_t most =
          std::min(m_lower.method().most_columns(), m_upper.method().most_columns());
      operands.for_batches(most, [&](const Operands<Scalar>& batch) {
        const Buffer<Scalar> rest(queue_of(instance), this->rows() * batch.count, call);
        execute_by_launch(instance, call.label, work(instance, batch, options, rest, call));
      });
    });
  }

  [[nodiscard]] auto bind(Binding<Exec>& binding, const Operands<Scalar>& operands,
                          const SweepOptions& options, const Call& call) {
    for (Half* const half : {&m_lower, &m_upper})
      Half::require_room(half->method(), operands.count, call);
    const auto rest = std::make_shared<const Buffer<Scalar>>(queue_of(binding.instance),
                                                             this->rows() * operands.count, call);
    binding.temporaries.push_back(rest);
    return stage_of<TeamUse::Subteam>(call.label,
                                      work(binding.instance, operands, options, *rest, call));
  }

 private:
  /// All sweeps as ordered work. `rest` has room for the right-hand sides of their substitutions.
  [[nodiscard]] auto work(const Instance<Exec>& instance, const Operands<Scalar>& operands,
                          const SweepOptions& options, const Buffer<Scalar>& rest,
                          const Call& call) {
    const std::int64_t row_count = this->rows();
    const auto mean =
        static_cast<std::uint64_t>((m_lower.pattern().entries + m_upper.pattern().entries) /
                                   std::max<std::int64_t>(row_count, 1));
    const int lanes = static_cast<int>(std::bit_floor(
        std::clamp<std::uint64_t>(mean / sweep_entries_a_lane, 1, Subgroup<Exec>::size)));
    const std::int32_t rows_per_piece = sweep_lanes_a_block / lanes;
    const auto rest_pieces =
        static_cast<std::int32_t>((row_count + rows_per_piece - 1) / rows_per_piece);
    const auto half = [&](Half& solved, const Half& other) -> typename Kernel::Half {
      return {solved.method().kernel(instance, m_matrix.pivots(), operands.count), other.pattern(),
              rest_pieces + solved.method().pieces()};
    };
    Kernel kernel{{},
                  m_matrix.all.data(),
                  m_matrix.pivots().diagonal,
                  operands,
                  {rest.data(), 1, row_count},
                  static_cast<RealOf<Scalar>>(options.omega),
                  options.from_zero,
                  rest_pieces,
                  rows_per_piece,
                  lanes};
    if (options.direction != Sweep::Backward) kernel.halves[0] = half(m_lower, m_upper);
    if (options.direction != Sweep::Forward) kernel.halves[1] = half(m_upper, m_lower);
    const std::int64_t per_sweep =
        row_count == 0 ? 0 : operands.count * (kernel.halves[0].pieces + kernel.halves[1].pieces);
    const std::int64_t most_sweeps =
        std::numeric_limits<std::int32_t>::max() / std::max<std::int64_t>(per_sweep, 1);
    if (options.sweeps > most_sweeps) {
      call.fail("one call can do at most " + std::to_string(most_sweeps) +
                " sweeps of this matrix");
    }
    return OrderedWork{m_lower.method().policy(per_sweep * options.sweeps), kernel};
  }

  Pattern m_diagonal;
  Half m_lower;
  Half m_upper;
  MatrixValues<Scalar> m_matrix;
};

}  // namespace Seira::Impl
