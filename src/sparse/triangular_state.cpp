// SPDX-License-Identifier: Apache-2.0
#include <Seira/sparse/impl/triangular_state.hpp>

#include "instantiate.hpp"
#include "load_values.hpp"

namespace Seira::Impl {

template <class Exec, class Scalar>
TriangularState<Exec, Scalar>::TriangularState(const Instance<Exec>& instance,
                                               const UserMatrix& matrix,
                                               const TriangularOptions& options, const Call& call)
    : SolverBase<Exec>(instance, matrix,
                       {options.triangle == Triangle::Lower ? Portion::Lower : Portion::Upper},
                       call, options.diagonal),
      m_options(options),
      m_substitution(instance, {this->pattern(), options.triangle, options.diagonal},
                     Purpose::Solves, call),
      m_levels(m_substitution.method().levels()) {}

template <class Exec, class Scalar>
void TriangularState<Exec, Scalar>::set_values(const Instance<Exec>& instance,
                                               UserValues<Scalar> values, const Call& call) {
  const OrderedUse use = this->updating(instance, values.size, call);
  const Passes<Exec> on{instance, call};
  MatrixValues<Scalar> fresh = gather_values(on, this->structure(), values.at);
  if (this->checks_pivots()) check_pivots(on, this->pattern(), fresh, "diagonal");
  m_substitution.adopt(m_substitution.pack(instance, fresh.view(), call));
  m_matrix = std::move(fresh);
}

#define SEIRA_IMPL_TRIANGULAR_STATE(Exec, Scalar) template class TriangularState<Exec, Scalar>;
SEIRA_IMPL_FOR_SOLVERS(SEIRA_IMPL_TRIANGULAR_STATE)

}  // namespace Seira::Impl
