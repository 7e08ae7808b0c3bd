// SPDX-License-Identifier: Apache-2.0
#pragma once

// Kokkos's calls as stages of a program. The policy and the functor stay as they are.

#include <Seira/program/impl/copy_stage.hpp>
#include <Seira/program/stage.hpp>

#include <concepts>
#include <type_traits>

namespace Seira {

/// `Kokkos::parallel_for` over a count, or over a Range, MDRange or Team policy. A team size or
/// vector length that the policy names is honoured, or else `run` refuses it.
template <StageRange Work, KernelFunctor Functor>
[[nodiscard]] auto stage(const Label& label, const Work& work, const Functor& functor) {
  return Impl::stage_over({"stage", label}, work, Impl::hold_functor(functor));
}

/// `Kokkos::parallel_reduce` over the same. The host is not there to take a result, so each is a
/// View that the instance can reach, or a Kokkos reducer of one. The results have the same bits on
/// every run, and later stages and predicates see them.
template <StageRange Work, KernelFunctor Functor, class... Results>
  requires(!std::integral<Functor>)
[[nodiscard]] auto reduce_stage(const Label& label, const Work& work, const Functor& functor,
                                const Results&... results) {
  constexpr bool stored = sizeof...(Results) > 0 ? (Impl::StageResult<Results> && ...)
                                                 : requires { typename Functor::value_type; };
  static_assert(stored,
                "Seira: a reduction stage needs a result that is a View or a reducer of one, and "
                "not a variable");
  constexpr bool ranked = (Impl::SuitsFunctor<Results, Functor> && ...);
  static_assert(ranked,
                "Seira: a result View has rank 0, or rank 1 if the functor has a value_count");
  if constexpr (stored && ranked) {
    const Impl::Call call{"reduce_stage", label};
    return Impl::stage_over(
        call, work,
        Impl::hold_reduction<typename Impl::TagOf<Work>::type>(call, functor, results...));
  } else {
    return Impl::Nothing();
  }
}

/// `function()` on one thread, such as to compute a coefficient from two dot products.
template <std::copy_constructible Function>
[[nodiscard]] auto single_stage(const Label& label, const Function& function) {
  static_assert(std::invocable<const Function&>,
                "Seira: a single stage's function is a const callable that takes nothing");
  return Impl::stage_over({"single_stage", label}, 1,
                          Impl::hold_functor(Impl::CallOnce<Function>{function}));
}

/// `deep_copy` between Views of the same extents and any layouts, which the instance can reach.
template <WritableView To, AnyView From>
  requires(To::rank() == From::rank())
[[nodiscard]] auto copy_stage(const Label& label, const To& to, const From& from) {
  const Impl::Call call{"copy_stage", label};
  using Action = Impl::Assign<typename To::value_type, typename From::non_const_value_type>;
  return Impl::make_copy_stage(call, to, from, Action{to.data(), from.data()},
                               Impl::check_copy(to, from, call));
}

/// Sets every element.
template <WritableView To>
[[nodiscard]] auto copy_stage(const Label& label, const To& to,
                              const typename To::value_type& value) {
  return Impl::make_copy_stage({"copy_stage", label}, to, to,
                               Impl::Fill<typename To::value_type>{to.data(), value},
                               to.data() != nullptr);
}

}  // namespace Seira
