// SPDX-License-Identifier: Apache-2.0
#pragma once

// Values that pass between the subgroups of a team through scratch, each as its own flag.
//
// A cell is empty while one of its parts has all ones in its top 32 bits. That is a NaN, and `fill`
// changes it into another. Each part is one word, so it is read whole.

#include <Seira/sparse/impl/scalars.hpp>

#include <cstdint>
#include <type_traits>

namespace Seira::Impl {

/// Kernels get these bits as an argument. With a constant, a compiler would test all 64 of a
/// double, which is slower.
struct EmptyMark {
  std::uint32_t top = ~0U;
};

template <class Scalar>
class Cell {
  using Real = RealOf<Scalar>;
  using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
  static constexpr int parts = std::is_same_v<Scalar, Real> ? 1 : 2;
  static constexpr int low_bits = 8 * sizeof(Real) - 32;

 public:
  KOKKOS_FORCEINLINE_FUNCTION void clear() {
    for (int k = 0; k < parts; ++k) m_parts[k] = Kokkos::bit_cast<Real>(~Bits{0});
  }

  KOKKOS_FORCEINLINE_FUNCTION void fill(const Scalar& value, EmptyMark mark) {
    if constexpr (parts == 1) {
      m_parts[0] = storable(value, mark);
    } else {
      m_parts[0] = storable(value.real(), mark);
      m_parts[1] = storable(value.imag(), mark);
    }
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Scalar read() const {
    if constexpr (parts == 1) {
      return m_parts[0];
    } else {
      return {Real{m_parts[0]}, Real{m_parts[1]}};
    }
  }

  /// Whether `read` gave this for an empty cell.
  [[nodiscard]] static KOKKOS_FORCEINLINE_FUNCTION bool is_missing(const Scalar& value,
                                                                   EmptyMark mark) {
    if constexpr (parts == 1) {
      return top_of(value) == mark.top;
    } else {
      const bool imaginary = top_of(value.imag()) == mark.top;
      return (top_of(value.real()) == mark.top) | imaginary;
    }
  }

 private:
  static KOKKOS_FORCEINLINE_FUNCTION std::uint32_t top_of(Real part) {
    return static_cast<std::uint32_t>(Kokkos::Experimental::bit_cast_builtin<Bits>(part) >>
                                      low_bits);
  }

  static KOKKOS_FORCEINLINE_FUNCTION Real storable(Real part, EmptyMark mark) {
    const Bits low =
        Kokkos::Experimental::bit_cast_builtin<Bits>(part) & ((Bits{1} << low_bits) - 1);
    return Kokkos::Experimental::bit_cast_builtin<Real>(
        static_cast<Bits>(Kokkos::min(top_of(part), mark.top - 1)) << low_bits | low);
  }

  volatile Real m_parts[parts];
};

}  // namespace Seira::Impl
