// SPDX-License-Identifier: Apache-2.0
#pragma once

// Forward or backward substitution with one triangle of a matrix, or with its transpose.

#include <Kokkos_Profiling_ScopedRegion.hpp>
#include <Seira/sparse/impl/chunk_solve.hpp>
#include <Seira/sparse/impl/tile_solve.hpp>
#include <limits>
#include <memory>
#include <string>
#include <type_traits>

namespace Seira::Impl {

/// The columns take turns, so that they run side by side and share each piece of the matrix.
template <class Exec, class Scalar, class Kernel>
struct SolveColumns {
  Kernel kernel;
  Operands<Scalar> operands;
  bool conjugate;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Share<Scalar> share(std::int64_t index) const {
    const auto columns = static_cast<std::int32_t>(operands.count);
    auto piece = static_cast<std::int32_t>(index);
    // A division would be a good part of what a GPU thread does before it waits.
    if (columns > 1) piece /= columns;
    const std::int32_t column = static_cast<std::int32_t>(index) - piece * columns;
    return {piece, column, column, columns, operands.b[column], operands.x[column], 1, conjugate};
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const OrderedMember<Exec>& block) const {
    kernel.solve(block, share(block.index()));
  }
};

template <class Exec, class Scalar>
class Substitution {
 public:
  using Method =
      std::conditional_t<is_gpu<Exec>, TileSolve<Exec, Scalar>, ChunkSolve<Exec, Scalar>>;

  /// `strict` lies strictly within the triangle. `partner`, if any, will run in the same launch.
  Substitution(const Instance<Exec>& instance, Pattern strict, Triangle triangle, const Call& call,
               const Substitution* partner = nullptr)
      : m_pattern(std::move(strict)),
        m_triangle(triangle),
        m_method(instance, {m_pattern.view(), triangle},
                 partner != nullptr ? &partner->m_method : nullptr, call) {}

  [[nodiscard]] PatternView pattern() const { return m_pattern.view(); }
  [[nodiscard]] Method& method() noexcept { return m_method; }

  /// The values and pivots must stay until they are set again.
  void set_values(const Instance<Exec>& instance, const Scalar* values,
                  const Pivots<Scalar>& pivots) {
    m_transposed_is_current = false;
    m_method.pack(instance, values);
    m_values = values;
    m_pivots = pivots;
  }

  /// Throws unless one piece of ordered work can hold so many columns.
  static void require_room(const Method& method, std::int64_t columns, const Call& call) {
    const std::int64_t most = std::numeric_limits<std::int32_t>::max() /
                              std::max<std::int64_t>(method.indices_a_column(), 1);
    if (columns > most)
      call.fail("a stage of this matrix takes at most " + std::to_string(most) + " columns");
  }

  /// The solve of all the columns as ordered work.
  [[nodiscard]] auto work(const Instance<Exec>& instance, const Operands<Scalar>& operands,
                          Transpose transpose, const Call& call) {
    Method& method = method_for(instance, transpose, call);
    const std::int64_t columns = operands.count;
    require_room(method, columns, call);
    return OrderedWork{
        method.solve_policy(method.pieces() * columns)
            .set_max_teams(method.useful_teams() * std::max<std::int64_t>(columns, 1)),
        SolveColumns<Exec, Scalar, typename Method::Kernel>{
            method.kernel(instance, m_pivots, columns), operands,
            transpose == Transpose::Conjugate}};
  }

  /// The same by launches.
  void solve(const Instance<Exec>& instance, const Operands<Scalar>& operands, Transpose transpose,
             const Call& call) {
    operands.for_batches(method_for(instance, transpose, call).most_columns(),
                         [&](const Operands<Scalar>& batch) {
                           const auto solves = work(instance, batch, transpose, call);
                           if constexpr (!is_gpu<Exec>) {
                             if (solves.policy.blocks() == 1) {
                               const Kokkos::Profiling::ScopedRegion region(call.label.text());
                               solves.body.kernel.solve(solves.body.share(0));
                               return;
                             }
                           }
                           execute_by_launch(instance, call.label, solves);
                         });
  }

 private:
  Method& method_for(const Instance<Exec>& instance, Transpose transpose, const Call& call) {
    if (transpose == Transpose::No) return m_method;
    if (!m_transposed) {
      m_transposed = std::make_unique<Substitution>(
          instance, Impl::transpose(instance, m_pattern, call),
          m_triangle == Triangle::Lower ? Triangle::Upper : Triangle::Lower, call);
    }
    if (!m_transposed_is_current) m_transposed->m_method.pack(instance, m_values);
    m_transposed_is_current = true;
    return m_transposed->m_method;
  }

  Pattern m_pattern;
  Triangle m_triangle;
  Method m_method;
  const Scalar* m_values = nullptr;
  Pivots<Scalar> m_pivots;
  std::unique_ptr<Substitution> m_transposed;
  bool m_transposed_is_current = false;
};

}  // namespace Seira::Impl
