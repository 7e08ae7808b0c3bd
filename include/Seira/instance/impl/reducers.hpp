// SPDX-License-Identifier: Apache-2.0
#pragma once

// Reducers that let a GPU reduction end without a fence of Kokkos's.

#include <Seira/instance/impl/result.hpp>
#include <Seira/instance/impl/value_rules.hpp>
#include <algorithm>
#include <cstddef>
#include <utility>

namespace Seira::Impl {

/// `Reducer` with its result in another View.
template <class Reducer, class View>
struct Redirected {
  using reducer = Redirected;
  using value_type = typename Reducer::value_type;
  using result_view_type = View;

  using Rules = ValueRules<Reducer>;
  using Ref = typename Rules::Ref;

  Reducer inner;
  View result;
  int value_count = Rules{inner}.length();

  KOKKOS_FUNCTION void init(Ref value) const { Rules{inner}.init(value); }
  KOKKOS_FUNCTION void join(Ref to, typename Rules::ConstRef from) const {
    Rules{inner}.join(to, from);
  }
  KOKKOS_FUNCTION void final(Ref value) const { Rules{inner}.final(value); }
  [[nodiscard]] KOKKOS_FUNCTION typename Rules::Value& reference() const { return *result.data(); }
  [[nodiscard]] KOKKOS_FUNCTION View view() const { return result; }
  [[nodiscard]] KOKKOS_FUNCTION bool references_scalar() const { return false; }
};

/// A result as a reducer; a variable or a View is a sum.
template <class Result>
auto reducer_of(Result& result) {
  using Plain = std::remove_cv_t<Result>;
  if constexpr (Kokkos::is_reducer_v<Plain>) {
    return result;
  } else if constexpr (Kokkos::is_view_v<Plain>) {
    return Kokkos::Sum<typename Plain::value_type, typename Plain::memory_space>(result);
  } else {
    return Kokkos::Sum<Plain, Kokkos::HostSpace>(result);
  }
}

template <std::size_t I, class T>
struct Part {
  T part;
};

template <std::size_t I, class T>
KOKKOS_FORCEINLINE_FUNCTION T& part(Part<I, T>& parts) {
  return parts.part;
}

template <std::size_t I, class T>
KOKKOS_FORCEINLINE_FUNCTION const T& part(const Part<I, T>& parts) {
  return parts.part;
}

template <class Indices, class... Reducers>
struct Combined;

/// Several reducers as one, for `Redirected`.
template <std::size_t... I, class... Reducers>
struct Combined<std::index_sequence<I...>, Reducers...> : Part<I, Reducers>... {
  /// Kokkos moves a value between threads in whole `int`s.
  struct alignas(std::max({alignof(int), alignof(typename Reducers::value_type)...})) value_type
      : Part<I, typename Reducers::value_type>... {};

  explicit Combined(const Reducers&... reducers) : Part<I, Reducers>{reducers}... {}

  KOKKOS_FUNCTION void init(value_type& value) const {
    (ValueRules<Reducers>{part<I>(*this)}.init(part<I>(value)), ...);
  }
  KOKKOS_FUNCTION void join(value_type& to, const value_type& from) const {
    (ValueRules<Reducers>{part<I>(*this)}.join(part<I>(to), part<I>(from)), ...);
  }
  KOKKOS_FUNCTION void final(value_type& value) const {
    (ValueRules<Reducers>{part<I>(*this)}.final(part<I>(value)), ...);
  }

  /// Calls a functor that takes each value on its own.
  SEIRA_IMPL_HOST_CALLS_ALLOWED
  template <class Functor, class... Indices>
  KOKKOS_FORCEINLINE_FUNCTION static void call(const Functor& functor, value_type& value,
                                               const Indices&... indices) {
    functor(indices..., part<I>(value)...);
  }

  /// Writes the results that kernels of `Exec` can reach, or else those that they cannot.
  template <class Exec, bool Reachable>
  KOKKOS_FUNCTION void store(const value_type& value) const {
    (store_if < reaches<Exec, typename Reducers::result_view_type> ==
         Reachable > (part<I>(*this), part<I>(value)),
     ...);
  }

 private:
  SEIRA_IMPL_HOST_CALLS_ALLOWED
  template <bool Wanted, class Reducer, class Value>
  static KOKKOS_FUNCTION void store_if(const Reducer& reducer, const Value& value) {
    if constexpr (Wanted) reducer.reference() = value;
  }
};

/// Hands the parts of a `Combined` value, which Kokkos passes last, to a functor of several values.
template <class Functor, class Reducer>
struct Splitting {
  using value_type = typename Reducer::value_type;

  Functor functor;

  template <class... Args>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Args&&... args) const {
    rotate<sizeof...(Args) - 1>(args...);
  }

  [[nodiscard]] std::size_t team_shmem_size(int team_size) const {
    return functor_scratch(functor, team_size);
  }

 private:
  template <std::size_t Turns, class First, class... Rest>
  KOKKOS_FORCEINLINE_FUNCTION void rotate(First& first, Rest&... rest) const {
    if constexpr (Turns == 0) {
      Reducer::call(functor, first, rest...);
    } else {
      rotate<Turns - 1>(rest..., first);
    }
  }
};

template <class Exec, class Reducer>
struct StoreReachable {
  Reducer reducer;
  const typename Reducer::value_type* value;

  KOKKOS_FUNCTION void operator()(int /*index*/) const {
    reducer.template store<Exec, true>(*value);
  }
};

}  // namespace Seira::Impl
