// SPDX-License-Identifier: Apache-2.0
#pragma once

// A stage's functor together with its results, which say how values are made, joined and stored.
// The rules are those of `Kokkos::parallel_reduce`.

#include <Seira/instance/impl/check_hooks.hpp>
#include <Seira/instance/impl/reducers.hpp>
#include <Seira/ordered/impl/execute.hpp>
#include <Seira/program/impl/held.hpp>

#include <concepts>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

namespace Seira::Impl {

/// Of a stage that reduces nothing.
template <class Functor>
struct PlainBody {
  static constexpr bool reduces = false;
  using Results = std::tuple<>;

  Functor functor;

  template <class Tag, class... Indices>
  KOKKOS_FORCEINLINE_FUNCTION void call(const Indices&... indices) const {
    call_with_tag<Tag>(functor, indices...);
  }
};

/// Stands for the result of a functor whose own `final` stores the value.
struct NoTarget {};

/// One value, or an array of them if `Declared` is one. `Target` is a reducer, whose members make
/// and join values, or else a View or `NoTarget`. Then the functor's do, or the value is a sum.
template <class Functor, class Tag, class Declared, class Target>
struct ReducingBody {
  static constexpr bool reduces = true;
  static constexpr bool by_reducer = Kokkos::is_reducer_v<Target>;
  using Rules = ValueRules<std::conditional_t<by_reducer, Target, Functor>, Tag, Declared>;
  static constexpr bool is_array = Rules::is_array;
  using Value = typename Rules::Value;
  using Ref = typename Rules::Ref;
  using Results = std::tuple<Ref>;

  Functor functor;
  Target target;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int length() const { return rules().length(); }

  template <class WorkTag, class... Indices>
  KOKKOS_FORCEINLINE_FUNCTION void call(Ref value, const Indices&... indices) const {
    call_with_tag<WorkTag>(functor, indices..., value);
  }

  KOKKOS_FORCEINLINE_FUNCTION void init(Ref value) const { rules().init(value); }
  KOKKOS_FORCEINLINE_FUNCTION void join(Ref to, typename Rules::ConstRef from) const {
    rules().join(to, from);
  }

  KOKKOS_FORCEINLINE_FUNCTION void finish(Ref value) const {
    rules().final(value);
    if constexpr (Kokkos::is_view_v<Target> && is_array) {
      for (int i = 0; i < length(); ++i) target(i) = value[i];
    } else if constexpr (Kokkos::is_view_v<Target>) {
      target() = value;
    } else if constexpr (by_reducer && is_array) {
      for (int i = 0; i < length(); ++i) target.view()(i) = value[i];
    } else if constexpr (by_reducer) {
      target.reference() = value;
    }
  }

  template <class Visit>
  void for_result_views([[maybe_unused]] const Visit& visit) const {
    if constexpr (Kokkos::is_view_v<Target>) visit(target);
    if constexpr (by_reducer) visit(target.view());
  }

 private:
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Rules rules() const {
    if constexpr (by_reducer)
      return {target};
    else
      return {functor};
  }
};

template <class Functor, class Places, class... Reducers>
struct SeveralResultsBody;

template <class Functor, std::size_t... Place, class... Reducers>
struct SeveralResultsBody<Functor, std::index_sequence<Place...>, Reducers...> {
  using All = Combined<std::index_sequence<Place...>, Reducers...>;
  static constexpr bool reduces = true;
  static constexpr bool is_array = false;
  using Value = typename All::value_type;
  using Ref = Value&;
  using Results = std::tuple<typename Reducers::value_type&...>;

  Functor functor;
  All all;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int length() const { return 1; }

  template <class Tag, class... Indices>
  KOKKOS_FORCEINLINE_FUNCTION void call(Value& value, const Indices&... indices) const {
    call_with_tag<Tag>(functor, indices..., part<Place>(value)...);
  }

  KOKKOS_FORCEINLINE_FUNCTION void init(Value& value) const { all.init(value); }
  KOKKOS_FORCEINLINE_FUNCTION void join(Value& to, const Value& from) const { all.join(to, from); }
  KOKKOS_FORCEINLINE_FUNCTION void finish(Value& value) const {
    all.final(value);
    ((part<Place>(all).reference() = part<Place>(value)), ...);
  }

  template <class Visit>
  void for_result_views(const Visit& visit) const {
    (visit(part<Place>(all).view()), ...);
  }
};

template <class T>
concept StageResult = Kokkos::is_view_v<T> || Kokkos::is_reducer_v<T>;

/// An array has a rank-1 View, and takes its length from the functor.
template <class Result, class Functor>
concept SuitsFunctor =
    !Kokkos::is_view_v<Result> || Result::rank() == 0 ||
    (Result::rank() == 1 && requires(const Functor& functor) { functor.value_count; });

template <class Functor, class Result>
struct DeclaredValue {
  using type = typename Result::value_type;
};
template <class Functor, class View>
  requires(Kokkos::is_view_v<View> && View::rank() > 0)
struct DeclaredValue<Functor, View> {
  using type = typename View::value_type[];
};
template <class Functor>
struct DeclaredValue<Functor, NoTarget> {
  using type = typename Functor::value_type;
};

template <class Tag, class Functor, class Target = NoTarget>
auto hold_one_result(const Functor& functor, const Target& target = {}) {
  using Declared = typename DeclaredValue<Functor, Target>::type;
  return Held<ReducingBody<Functor, Tag, Declared, Target>>(std::in_place, functor, target);
}

/// The body of a `reduce_stage`, whose results are checked.
template <class Tag, class Functor, StageResult... Results>
auto hold_reduction(const Call& call, const Functor& functor, const Results&... results) {
  if ((refers_to_scalar(results) || ...))
    call.fail("the result must be a View with memory, not a variable");
  auto held = [&] {
    if constexpr (sizeof...(Results) <= 1) {
      return hold_one_result<Tag>(functor, results...);
    } else {
      using Body = SeveralResultsBody<Functor, std::index_sequence_for<Results...>,
                                      std::remove_const_t<decltype(reducer_of(results))>...>;
      return Held<Body>(std::in_place, functor, typename Body::All(reducer_of(results)...));
    }
  }();
  held->for_result_views([&](const auto& view) {
    if (std::cmp_less(view.size(), held->length()) && view.data() != nullptr) {
      call.fail("the result has " + std::to_string(view.size()) + " elements, but value_count is " +
                std::to_string(held->length()));
    }
    if (view.data() == nullptr && held->length() != 0)
      call.fail("the result must be a View with memory, and this one has none");
    if (held->length() < 0) call.fail("value_count is negative");
  });
  return held;
}

template <class Functor, class Tag, class Arguments, class Results>
inline constexpr bool is_callable = false;

template <class Functor, class Tag, class... Arguments, class... Results>
inline constexpr bool is_callable<Functor, Tag, std::tuple<Arguments...>, std::tuple<Results...>> =
    std::invocable<const Functor&, Tag, Arguments..., Results...>;

template <class Functor, class... Arguments, class... Results>
inline constexpr bool is_callable<Functor, void, std::tuple<Arguments...>, std::tuple<Results...>> =
    std::invocable<const Functor&, Arguments..., Results...>;

}  // namespace Seira::Impl
