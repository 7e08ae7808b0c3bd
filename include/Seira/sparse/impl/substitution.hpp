// SPDX-License-Identifier: Apache-2.0
#pragma once

// Forward or backward substitution with one triangle of a matrix, or with its transpose.

#include <Seira/ordered/impl/launch.hpp>
#include <Seira/sparse/impl/range_solve.hpp>
#include <Seira/sparse/impl/solver_mailboxes.hpp>
#include <Seira/sparse/impl/strip_solve.hpp>

#include <algorithm>
#include <memory>
#include <type_traits>

namespace Seira::Impl {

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
    return {{piece, column, column, columns}, operands.b[column], operands.x[column], 1, conjugate};
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const OrderedMember<Exec>& block) const {
    kernel.solve(block, share(block.index()));
  }
};

/// How many columns one launch takes; each needs slots of its own.
std::int64_t columns_a_launch(const SolveShape& shape);
/// Throws unless one piece of ordered work can hold so many columns.
void require_room(const SolveShape& shape, std::int64_t columns, const Call& call);

template <class Policy>
Policy policy_for(const SolveShape& shape, std::int64_t blocks) {
  return Policy(blocks, shape.threads).set_scratch_size(0, Kokkos::PerTeam(shape.scratch_bytes));
}

template <class Exec, class Scalar>
class Substitution {
 public:
  using Method =
      std::conditional_t<is_gpu<Exec>, RangeSolve<Exec, Scalar>, StripSolve<Exec, Scalar>>;
  using Mailboxes = SolverMailboxes<typename Method::Message>;
  using Work = OrderedWork<typename Method::SolvePolicy,
                           SolveColumns<Exec, Scalar, typename Method::Kernel>>;

  struct Packed {
    ValuesView<Scalar> values;
    typename Method::Packed direct;
    typename Method::Packed transposed;
  };

  /// The pattern must outlive it.
  Substitution(const Instance<Exec>& instance, const TriangleView& pattern, Purpose purpose,
               const Call& call);

  [[nodiscard]] Method& method() noexcept { return m_method; }

  /// New values take two steps, so that a solver keeps its old ones if anything fails. They must
  /// stay until others are adopted.
  [[nodiscard]] Packed pack(const Instance<Exec>& instance, ValuesView<Scalar> values,
                            const Call& call);
  void adopt(Packed packed) noexcept;

  /// The solve of all the columns as ordered work, and the same by launches.
  [[nodiscard]] Work work(const Instance<Exec>& instance, const Operands<Scalar>& operands,
                          Transpose transpose, Mailboxes& mailboxes, const Call& call);
  void solve(const Instance<Exec>& instance, const Operands<Scalar>& operands, Transpose transpose,
             Mailboxes& mailboxes, const Call& call);

 private:
  struct Transposed {
    Structure structure;
    Method method;
  };

  Method& method_for(const Instance<Exec>& instance, Transpose transpose, const Call& call);
  static typename Method::Packed pack_transposed(const Instance<Exec>& instance,
                                                 Transposed& transposed, ValuesView<Scalar> values,
                                                 const Call& call);

  TriangleView m_pattern;
  Method m_method;
  ValuesView<Scalar> m_values;
  std::unique_ptr<Transposed> m_transposed;
};

}  // namespace Seira::Impl
