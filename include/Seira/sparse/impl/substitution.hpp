// SPDX-License-Identifier: Apache-2.0
#pragma once

// Forward or backward substitution with one triangle of a matrix, or with its transpose.

#include <Kokkos_Profiling_ScopedRegion.hpp>
#include <Seira/sparse/impl/chunk_solve.hpp>
#include <Seira/sparse/impl/tile_solve.hpp>
#include <memory>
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
    const std::int32_t piece = static_cast<std::int32_t>(index) / columns;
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

  void solve(const Instance<Exec>& instance, const Operands<Scalar>& operands, Transpose transpose,
             const Call& call) {
    Method& method = transpose == Transpose::No ? m_method : transposed(instance, call);
    operands.for_batches(method.most_columns(), [&](const Operands<Scalar>& batch) {
      const std::int64_t columns = batch.count;
      const SolveColumns<Exec, Scalar, typename Method::Kernel> body{
          method.kernel(instance, m_pivots, columns), batch, transpose == Transpose::Conjugate};
      if constexpr (!is_gpu<Exec>) {
        if (method.pieces() * columns == 1) {
          const Kokkos::Profiling::ScopedRegion region(call.label.text());
          body.kernel.solve(body.share(0));
          return;
        }
      }
      parallel_for(instance, call.label,
                   method.policy(method.pieces() * columns)
                       .set_mailbox_only(is_gpu<Exec>)
                       .set_max_teams(method.useful_teams() * columns),
                   body);
    });
  }

 private:
  Method& transposed(const Instance<Exec>& instance, const Call& call) {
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
