// SPDX-License-Identifier: Apache-2.0
#pragma once

// The operators of a reduction across ranks. MPI's own are not used: Open MPI's sum of small
// integers saturates in some elements and wraps in others, and a minimum with a NaN or a signed
// zero depends on which rank holds it.

#include <Seira/comm/concepts.hpp>
#include <Seira/comm/options.hpp>

#include <cmath>
#include <concepts>
#include <cstdint>

namespace Seira::Impl {

enum class Number : std::uint8_t { Signed, Unsigned, Real, Complex, Located };

template <class T>
inline constexpr Number number_of = std::signed_integral<T>  ? Number::Signed
                                    : std::integral<T>       ? Number::Unsigned
                                    : std::floating_point<T> ? Number::Real
                                    : ValueWithLocation<T>   ? Number::Located
                                                             : Number::Complex;

/// A NaN loses to any number, as in Kokkos's reducers.
template <Reduction Which, class T>
bool beats(const T& one, const T& other) {
  return (Which == Reduction::Min ? one < other : one > other) ||
         (std::isnan(other) && !std::isnan(one));
}

/// The same for a tie too, in which -0 is below +0, and the lower location wins.
template <Reduction Which, class T>
bool wins(const T& one, const T& other) {
  if constexpr (ValueWithLocation<T>) {
    if (one.loc == other.loc) return wins<Which>(one.val, other.val);
    return beats<Which>(one.val, other.val) ||
           (!beats<Which>(other.val, one.val) && one.loc < other.loc);
  } else {
    return beats<Which>(one, other) ||
           (one == other && std::signbit(one) == (Which == Reduction::Min));
  }
}

template <Reduction Which, class T>
T combined(const T& lower, const T& upper) {
  if constexpr (Which == Reduction::Min || Which == Reduction::Max) {
    return wins<Which>(upper, lower) ? upper : lower;
  } else if constexpr (std::integral<T>) {
    // Unsigned arithmetic wraps, where signed arithmetic would be undefined.
    const auto one = static_cast<std::uint64_t>(+lower);
    const auto other = static_cast<std::uint64_t>(+upper);
    return static_cast<T>(Which == Reduction::Sum ? one + other : one * other);
  } else {
    return Which == Reduction::Sum ? lower + upper : lower * upper;
  }
}

/// Combines the elements of lower ranks with those of higher ones. `out` is one of the two.
using Join = void (*)(const void* lower, const void* upper, void* out, std::int64_t count);

template <Reduction Which, class T>
void join_elements(const void* lower, const void* upper, void* out, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) {
    static_cast<T*>(out)[i] =
        combined<Which>(static_cast<const T*>(lower)[i], static_cast<const T*>(upper)[i]);
  }
}

/// Null if the type has no such reduction.
template <class T>
Join join_of(Reduction reduction) {
  if constexpr (number_of<T> != Number::Located) {
    if (reduction == Reduction::Sum) return join_elements<Reduction::Sum, T>;
    if (reduction == Reduction::Product) return join_elements<Reduction::Product, T>;
  }
  if constexpr (number_of<T> != Number::Complex) {
    if (reduction == Reduction::Min) return join_elements<Reduction::Min, T>;
    if (reduction == Reduction::Max) return join_elements<Reduction::Max, T>;
  }
  return nullptr;
}

}  // namespace Seira::Impl
