// SPDX-License-Identifier: Apache-2.0
#pragma once

// Arithmetic on real and complex scalars that holds over their whole range.

#include <Kokkos_Complex.hpp>
#include <Kokkos_Core.hpp>

#include <concepts>
#include <utility>

namespace Seira::Impl {

template <class Scalar>
using RealOf = decltype(Kokkos::abs(std::declval<Scalar>()));

template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION Scalar conjugate_if(bool conjugate, const Scalar& value) {
  if constexpr (std::floating_point<Scalar>) {
    return value;
  } else {
    return conjugate ? Kokkos::conj(value) : value;
  }
}

/// The larger of the parts' magnitudes, which unlike the modulus cannot overflow. NaN if a part is.
template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION RealOf<Scalar> largest_part(const Scalar& value) {
  if constexpr (std::floating_point<Scalar>) {
    return value < 0 ? -value : value;
  } else {
    const auto real = largest_part(value.real());
    const auto imaginary = largest_part(value.imag());
    return real > imaginary || Kokkos::isnan(real) ? real : imaginary;
  }
}

/// Whether the reciprocal of a pivot keeps all its digits, and can be doubled.
template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION bool has_sound_inverse(const Scalar& pivot) {
  constexpr auto least = 8 * Kokkos::Experimental::norm_min_v<RealOf<Scalar>>;
  return largest_part(pivot) > least && largest_part(pivot) * least < 1;
}

/// Kokkos's complex division overflows near the largest number. This is Smith's, after each side
/// has been moved away from the ends of the range by a power of two.
template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION Scalar quotient(const Scalar& dividend, const Scalar& divisor) {
  if constexpr (std::floating_point<Scalar>) {
    return dividend / divisor;
  } else {
    using Real = RealOf<Scalar>;
    const auto scale_for = [](const Scalar& value) {
      constexpr Real epsilon = Kokkos::Experimental::epsilon_v<Real>;
      const Real size = largest_part(value);
      if (size > Kokkos::Experimental::finite_max_v<Real> / 4) return Real(0.25);
      return size < Kokkos::Experimental::norm_min_v<Real> / epsilon ? 1 / (epsilon * epsilon)
                                                                     : Real(1);
    };
    Scalar above = dividend * scale_for(dividend);
    Scalar below = divisor * scale_for(divisor);
    if (largest_part(below.imag()) > largest_part(below.real())) {
      above = Scalar(above.imag(), -above.real());
      below = Scalar(below.imag(), -below.real());
    }
    const Real ratio = below.imag() / below.real();
    const Real size = below.real() + below.imag() * ratio;
    return Scalar((above.real() + above.imag() * ratio) / size,
                  (above.imag() - above.real() * ratio) / size) *
           (scale_for(divisor) / scale_for(dividend));
  }
}

/// The last step of a row. A pivot is kept as its reciprocal unless the solver `divides`.
template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION Scalar apply_pivot(const Scalar& rest, const Scalar& pivot,
                                               RealOf<Scalar> scale, bool divides) {
  if (divides) [[unlikely]]
    return scale * quotient(rest, pivot);
  return rest * (scale * pivot);
}

}  // namespace Seira::Impl
