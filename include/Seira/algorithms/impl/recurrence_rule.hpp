// SPDX-License-Identifier: Apache-2.0
#pragma once

// The body and the result of a recurrence, in the one form that its kernels call.

#include <Seira/algorithms/sweep_box.hpp>
#include <Seira/instance/impl/value_rules.hpp>

#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

namespace Seira::Impl {

inline constexpr std::size_t max_recurrence_value = 128;

struct NoResult {
  struct value_type {};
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

/// The first test finds a `store` with the wrong parameters too, so that it is not skipped unseen.
template <class Body, class T>
concept HasStore = requires { &Body::store; } ||
                   requires(const Body& body, SweepCell cell, T value) { body.store(cell, value); };

template <class Body, class T, class Partial>
concept HasReduce = requires(const Body& body, const SweepCell cell, const T value,
                             Partial partial) { body.reduce(cell, value, partial); };

template <int Rank, class Body, class Result>
struct RecurrenceRule {
  using T = std::remove_cvref_t<decltype(std::declval<const Body&>().boundary(SweepCell()))>;
  using Value = CellValue<T>;
  using Partial = typename Result::value_type;

  static constexpr int rank = Rank;
  static constexpr bool stores = HasStore<Body, T>;
  static constexpr bool reduces = !std::same_as<Result, NoResult>;
  static constexpr bool takes_three =
      std::is_invocable_r_v<T, const Body&, const SweepCell&, const T&, const T&, const T&>;
  static constexpr bool takes_two =
      Rank == 2 && std::is_invocable_r_v<T, const Body&, const SweepCell&, const T&, const T&>;

  static_assert(sizeof(T) <= max_recurrence_value && sizeof(Partial) <= max_recurrence_value &&
                    std::is_trivially_copyable_v<Partial>,
                "Seira: a recurrence's values and results are trivially copyable, and at most 128 "
                "bytes");
  static_assert(takes_three || takes_two,
                "Seira: a recurrence's const operator() takes a Seira::SweepCell and the values of "
                "its upstream neighbours, and returns the type that `boundary` returns");
  static_assert(!reduces || HasReduce<Body, T, Partial>,
                "Seira: a recurrence with a result needs a const member reduce(cell, value, "
                "partial), where `partial` is a reference to the result's type");

  Body body;
  Result result;

  SEIRA_IMPL_HOST_CALLS_ALLOWED
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Value boundary(const SweepCell& cell) const {
    return {body.boundary(cell)};
  }

  SEIRA_IMPL_HOST_CALLS_ALLOWED
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Value next(const SweepCell& cell, const Value& first,
                                                       const Value& second,
                                                       [[maybe_unused]] const Value& third) const {
    if constexpr (takes_three) {
      return {static_cast<T>(body(cell, first.value, second.value, third.value))};
    } else {
      return {static_cast<T>(body(cell, first.value, second.value))};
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

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Partial joined(Partial left,
                                                           [[maybe_unused]] const Partial& right) const {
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
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION auto rules() const {
    if constexpr (Kokkos::is_reducer_v<Result>) {
      return ValueRules<Result>{result};
    } else {
      return ValueRules<Body, void, Partial>{body};
    }
  }
};

}  // namespace Seira::Impl
