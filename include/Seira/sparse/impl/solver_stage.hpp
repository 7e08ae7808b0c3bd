// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/program/impl/ordered_stage.hpp>
#include <Seira/sparse/impl/solver_base.hpp>

#include <memory>
#include <type_traits>
#include <vector>

namespace Seira::Impl {

/// A GPU's kernels are right with any whole number of subgroups.
template <class Exec>
inline constexpr TeamUse solver_teams = is_gpu<Exec> ? TeamUse::AnySize : TeamUse::Subteam;

/// A use of a solver as a part of a program. It keeps the solver's state and the Views alive, and
/// takes the solver's values when the program is run.
template <class State, class B, class X, class Options>
struct SolverStage : ProgramPart {
  Label label;
  const char* name;
  std::shared_ptr<State> state;
  B b;
  X x;
  Operands<typename X::value_type> operands;
  VectorUse use;
  Options options;

  void impl_list_objects(std::vector<UseOrder*>& objects) const {
    objects.push_back(&state->order());
  }

  void impl_describe(Uses& uses) const { state->describe(uses, b, x, use); }

  template <class Exec>
  [[nodiscard]] auto impl_bind(Binding<Exec>& binding) const {
    static_assert(std::is_same_v<Exec, typename State::execution_space>,
                  "Seira: the solver's execution space is not the instance's");
    const Call call{name, label};
    state->check_instance(binding.instance, call);
    return state->bind(binding, operands, options, call);
  }
};

template <class State, class B, class X, class Options>
SolverStage<State, B, X, Options> solver_stage(const Call& call,
                                               const std::shared_ptr<State>& state, const B& b,
                                               const X& x, VectorUse use, const Options& options) {
  return {{},  call.label, call.name, state, b, x, state_of(state, call).operands(b, x, use, call),
          use, options};
}

}  // namespace Seira::Impl
