// SPDX-License-Identifier: Apache-2.0
#include <Seira/sparse/impl/ilu_state.hpp>

#include "factor_on_cpu.hpp"
#include "factor_on_gpu.hpp"
#include "instantiate.hpp"
#include "load_values.hpp"

namespace Seira::Impl {

template <class Exec, class Scalar>
IluState<Exec, Scalar>::IluState(const Instance<Exec>& instance, const UserMatrix& matrix,
                                 const IluOptions& options, const Call& call)
    : SolverBase<Exec>(instance, matrix, {Portion::Square, options.ordering, options.fill_level},
                       call),
      m_options(options),
      m_lower(instance, {this->pattern(), Triangle::Lower, Diagonal::Unit}, Purpose::Factorisation,
              call),
      m_upper(instance, {this->pattern(), Triangle::Upper}, Purpose::Solves, call) {
  if constexpr (is_gpu<Exec>)
    m_plan = plan_factor(instance, this->pattern(), m_lower.method().plans(), call);
}

template <class Exec, class Scalar>
void IluState<Exec, Scalar>::set_values(const Instance<Exec>& instance, UserValues<Scalar> values,
                                        const Call& call) {
  const OrderedUse use = this->updating(instance, values.size, call);
  const Passes<Exec> on{instance, call};
  MatrixValues<Scalar> fresh = gather_values(on, this->structure(), values.at);
  if constexpr (is_gpu<Exec>) {
    factorise_on_gpu(on, this->pattern(), m_plan, fresh.all.data());
  } else {
    const StripPlan& plan = m_lower.method().plan();
    factorise_on_cpu(on, this->pattern(), plan, m_mailboxes.on(instance, plan.bands),
                     fresh.all.data());
  }
  check_pivots(on, this->pattern(), fresh, "pivot");
  auto lower = m_lower.pack(instance, fresh.view(), call);
  m_upper.adopt(m_upper.pack(instance, fresh.view(), call));
  m_lower.adopt(std::move(lower));
  m_factors = std::move(fresh);
}

#define SEIRA_IMPL_ILU_STATE(Exec, Scalar) template class IluState<Exec, Scalar>;
SEIRA_IMPL_FOR_SOLVERS(SEIRA_IMPL_ILU_STATE)

}  // namespace Seira::Impl
