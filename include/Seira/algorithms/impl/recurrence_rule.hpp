// SPDX-License-Identifier: Apache-2.0
#pragma once

// The body and the result of a recurrence, in the one form that its kernels call.

#include <Seira/algorithms/sweep_box.hpp>
#include <Seira/concepts.hpp>
#include <Seira/instance/impl/value_rules.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

namespace Seira::Impl {

inline constexpr std::size_t max_recurrence_value = 128;

struct NoResult {
  using value_type = int;
};

/// A value that can be made without arguments, which its own type need not allow.
template <class T>
struct CellValue {
  T value = blank();

 private:
  struct Bytes {
    unsigned char of[sizeof(T)];
  };

  static KOKKOS_FORCEINLINE_FUNCTION T blank() {
    if constexpr (std::is_trivially_default_constructible_v<T>) {
      return T();
    } else {
      return __builtin_bit_cast(T, Bytes{});
    }
  }
};

// The first test of each finds a member with wrong parameters too, so that it is not skipped
// unseen.
template <class Body, class T>
concept HasStore = requires { &Body::store; } ||
                   requires(Body& body, SweepCell cell, T value) { body.store(cell, value); };

template <class Body>
concept HasLoad =
    requires { &Body::load; } || requires(Body& body, SweepCell cell) { body.load(cell); };

template <class Body>
constexpr bool has_adjacent_sweeps() {
  if constexpr (requires { Body::sweeps_are_adjacent; }) {
    return Body::sweeps_are_adjacent;
  } else {
    return false;
  }
}

struct NoInput {};

template <class Body>
struct InputOf {
  using type = NoInput;
};
template <HasLoad Body>
struct InputOf<Body> {
  using type = std::remove_cvref_t<decltype(std::declval<const Body&>().load(SweepCell()))>;
};

template <class Body, class... Arguments>
concept HasReduce = requires(const Body& body) { body.reduce(std::declval<Arguments>()...); };

template <class Body, class T, class... Arguments>
concept Computes =
    std::same_as<T, std::remove_cvref_t<
                        std::invoke_result_t<const Body&, const SweepCell&, const Arguments&...>>>;

/// Without the test, these two would be passed over for a sum, or change only a copy.
template <class Body, class Partial>
concept HasUnusableRule =
    (requires(Body& body, Partial partial) { body.init(partial); } && !HasInit<Body, Partial&>) ||
    (requires(Body& body, Partial partial) {
      body.join(partial, partial);
    } && !HasJoin<Body, Partial&, const Partial&>) || HasJoin<Body, Partial, const Partial&>;

template <int Rank, class Body, class Result>
struct RecurrenceRule {
  using T = std::remove_cvref_t<decltype(std::declval<const Body&>().boundary(SweepCell()))>;
  using Value = CellValue<T>;
  using Loaded = typename InputOf<Body>::type;
  using Input = CellValue<Loaded>;
  using Partial = typename Result::value_type;

  static constexpr int rank = Rank;
  static constexpr bool loads = HasLoad<Body>;
  static constexpr bool in_bundles = Rank == 3 && has_adjacent_sweeps<Body>();
  static constexpr bool stores = HasStore<Body, T>;
  static constexpr bool reduces = !std::same_as<Result, NoResult>;
  static constexpr bool takes_three =
      loads ? Computes<Body, T, T, T, T, Loaded> : Computes<Body, T, T, T, T>;
  /// Beside an input, a diagonal that was left out could not be told from an input that was.
  static constexpr bool takes_two = Rank == 2 && !loads && Computes<Body, T, T, T>;

  static_assert(std::max({sizeof(T), sizeof(Loaded), sizeof(Partial)}) <= max_recurrence_value &&
                    TriviallyCopyable<T> && TriviallyCopyable<Loaded> && TriviallyCopyable<Partial>,
                "Seira: a recurrence's values, inputs and results are trivially copyable, and at "
                "most 128 bytes");
  static_assert(
      takes_three || takes_two,
      "Seira: a recurrence's const operator() takes a Seira::SweepCell, the values of its "
      "upstream neighbours and, if there is a `load`, what that returns; and it returns "
      "the type that `boundary` returns");
  static_assert(!reduces || (HasReduce<Body, SweepCell, const T&, Partial&> &&
                             !HasReduce<Body, SweepCell, const T&, Partial>),
                "Seira: a recurrence with a result needs a const member reduce(cell, value, "
                "partial), where `partial` is a reference to the result's type");
  static_assert(
      !reduces || Kokkos::is_reducer_v<Result> || !HasUnusableRule<Body, Partial>,
      "Seira: a recurrence's init and join are const members, and take a reference to the "
      "result's type first");
  static_assert(
      stores || reduces,
      "Seira: a recurrence needs a public member `store`, or a result; otherwise it keeps nothing");

  Body body;
  Result result;

  SEIRA_IMPL_HOST_CALLS_ALLOWED
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Value boundary(const SweepCell& cell) const {
    return {body.boundary(cell)};
  }

  SEIRA_IMPL_HOST_CALLS_ALLOWED
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Input
  load([[maybe_unused]] const SweepCell& cell) const {
    if constexpr (loads) {
      return {body.load(cell)};
    } else {
      return {};
    }
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Value next(const SweepCell& cell, const Value& first,
                                                       const Value& second,
                                                       [[maybe_unused]] const Value& third,
                                                       const Input& input) const {
    if constexpr (takes_three) {
      return call(input, cell, first.value, second.value, third.value);
    } else {
      return call(input, cell, first.value, second.value);
    }
  }

  SEIRA_IMPL_HOST_CALLS_ALLOWED
  KOKKOS_FORCEINLINE_FUNCTION void store([[maybe_unused]] const SweepCell& cell,
                                         [[maybe_unused]] const Value& own) const {
    if constexpr (stores) body.store(cell, own.value);
  }

  SEIRA_IMPL_HOST_CALLS_ALLOWED
  KOKKOS_FORCEINLINE_FUNCTION void reduce([[maybe_unused]] const SweepCell& cell,
                                          [[maybe_unused]] const Value& own,
                                          [[maybe_unused]] Partial& partial) const {
    if constexpr (reduces) body.reduce(cell, own.value, partial);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Partial identity() const {
    Partial partial{};
    if constexpr (reduces) rules().init(partial);
    return partial;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Partial
  joined(Partial left, [[maybe_unused]] const Partial& right) const {
    if constexpr (reduces) rules().join(left, right);
    return left;
  }

  SEIRA_IMPL_HOST_CALLS_ALLOWED
  KOKKOS_FORCEINLINE_FUNCTION void deliver([[maybe_unused]] int sweep, Partial total) const {
    rules().final(total);
    if constexpr (Kokkos::is_reducer_v<Result>) {
      result.reference() = total;
    } else if constexpr (Result::rank() == 0) {
      result() = total;
    } else {
      result(sweep) = total;
    }
  }

 private:
  SEIRA_IMPL_HOST_CALLS_ALLOWED
  template <class... Arguments>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Value call([[maybe_unused]] const Input& input,
                                                       const Arguments&... arguments) const {
    if constexpr (loads) {
      return {body(arguments..., input.value)};
    } else {
      return {body(arguments...)};
    }
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION auto rules() const {
    if constexpr (Kokkos::is_reducer_v<Result>) {
      return ValueRules<Result>{result};
    } else {
      return ValueRules<Body, void, Partial>{body};
    }
  }
};

}  // namespace Seira::Impl
