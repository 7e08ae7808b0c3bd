// SPDX-License-Identifier: Apache-2.0
#include <Kokkos_Profiling_ScopedRegion.hpp>
#include <Seira/sparse/impl/substitution.hpp>
#include <limits>
#include <string>

#include "instantiate.hpp"
#include "load_values.hpp"

namespace Seira::Impl {

std::int64_t columns_a_launch(const SolveShape& shape) {
  constexpr std::int64_t most_columns = 64;
  constexpr std::int64_t most_slots = 1 << 25;
  return std::clamp<std::int64_t>(most_slots / (shape.slots + 1), 1, most_columns);
}

void require_room(const SolveShape& shape, std::int64_t columns, const Call& call) {
  const std::int64_t each = std::max({shape.slots, std::int64_t{shape.pieces}, std::int64_t{1}});
  const std::int64_t most = std::numeric_limits<std::int32_t>::max() / each;
  if (columns > most)
    call.fail("a stage of this matrix takes at most " + std::to_string(most) + " columns");
}

template <class Exec, class Scalar>
Substitution<Exec, Scalar>::Substitution(const Instance<Exec>& instance,
                                         const TriangleView& pattern, Purpose purpose,
                                         const Call& call)
    : m_pattern(pattern), m_method(instance, pattern, purpose, call) {}

template <class Exec, class Scalar>
auto Substitution<Exec, Scalar>::pack(const Instance<Exec>& instance, ValuesView<Scalar> values,
                                      const Call& call) -> Packed {
  values.divides &= m_pattern.kind == Diagonal::Stored;
  Packed packed{values, m_method.pack(instance, values, call), {}};
  if (m_transposed) packed.transposed = pack_transposed(instance, *m_transposed, values, call);
  return packed;
}

template <class Exec, class Scalar>
auto Substitution<Exec, Scalar>::pack_transposed(const Instance<Exec>& instance,
                                                 Transposed& transposed, ValuesView<Scalar> values,
                                                 const Call& call) -> typename Method::Packed {
  const MatrixValues<Scalar> own =
      gather_values<Exec, Scalar>({instance, call}, transposed.structure, {values.at});
  return transposed.method.pack(instance, {own.all.data(), values.divides}, call);
}

template <class Exec, class Scalar>
void Substitution<Exec, Scalar>::adopt(Packed packed) noexcept {
  m_values = packed.values;
  m_method.adopt(std::move(packed.direct));
  if (m_transposed) m_transposed->method.adopt(std::move(packed.transposed));
}

template <class Exec, class Scalar>
auto Substitution<Exec, Scalar>::method_for(const Instance<Exec>& instance, Transpose transpose,
                                            const Call& call) -> Method& {
  if (transpose == Transpose::No) return m_method;
  if (!m_transposed) {
    if (queue_of(instance).recording())
      call.fail("the first transposed solve analyses the matrix, which cannot be captured");
    Structure structure = Impl::transpose(instance, m_pattern, call);
    TriangleView flipped{structure.pattern.view(),
                         m_pattern.triangle == Triangle::Lower ? Triangle::Upper : Triangle::Lower,
                         m_pattern.kind};
    flipped.names = m_pattern.names;
    auto made = std::make_unique<Transposed>(
        Transposed{std::move(structure), Method(instance, flipped, Purpose::Solves, call)});
    made->method.adopt(pack_transposed(instance, *made, m_values, call));
    m_transposed = std::move(made);
  }
  return m_transposed->method;
}

template <class Exec, class Scalar>
auto Substitution<Exec, Scalar>::work(const Instance<Exec>& instance,
                                      const Operands<Scalar>& operands, Transpose transpose,
                                      Mailboxes& mailboxes, const Call& call) -> Work {
  const Method& method = method_for(instance, transpose, call);
  const SolveShape shape = method.shape(false);
  const std::int64_t columns = operands.count;
  require_room(shape, columns, call);
  return {policy_for<typename Method::SolvePolicy>(shape, shape.pieces * columns)
              .set_max_teams(shape.useful_teams * std::max<std::int64_t>(columns, 1)),
          {method.kernel(false, mailboxes.on(instance, shape.slots * columns)), operands,
           transpose == Transpose::Conjugate}};
}

template <class Exec, class Scalar>
void Substitution<Exec, Scalar>::solve(const Instance<Exec>& instance,
                                       const Operands<Scalar>& operands, Transpose transpose,
                                       Mailboxes& mailboxes, const Call& call) {
  const Method& method = method_for(instance, transpose, call);
  operands.for_batches(columns_a_launch(method.shape(false)), [&](const Operands<Scalar>& batch) {
    const Work solves = work(instance, batch, transpose, mailboxes, call);
    if constexpr (!is_gpu<Exec>) {
      if (method.plan().alone && batch.count == 1) {
        const Kokkos::Profiling::ScopedRegion region(call.label.text());
        return solves.body.kernel.solve_on_host(nullptr, solves.body.share(0));
      }
    }
    execute_by_launch(instance, call.label, solves);
  });
}

#define SEIRA_IMPL_SUBSTITUTION(Exec, Scalar) template class Substitution<Exec, Scalar>;
SEIRA_IMPL_FOR_SOLVERS(SEIRA_IMPL_SUBSTITUTION)

}  // namespace Seira::Impl
