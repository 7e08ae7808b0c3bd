// SPDX-License-Identifier: Apache-2.0
#pragma once

// A solver's own copy of a matrix's values.

#include <Seira/sparse/impl/scalars.hpp>
#include <Seira/sparse/impl/structure.hpp>

namespace Seira::Impl {

/// A value for each entry of a pattern.
template <class Scalar>
struct ValuesView {
  const Scalar* at = nullptr;
  /// Some pivot has no sound reciprocal, so that all rows must divide.
  bool divides = false;

  /// In the form that `apply_pivot` takes.
  [[nodiscard]] KOKKOS_FUNCTION Scalar pivot(const TriangleView& pattern, std::int32_t row) const {
    if (pattern.kind == Diagonal::Unit) return 1;
    return divides ? at[pattern.diagonal(row)] : quotient(Scalar(1), at[pattern.diagonal(row)]);
  }
};

template <class Scalar>
struct MatrixValues {
  Buffer<Scalar> all;
  bool divides = false;

  [[nodiscard]] ValuesView<Scalar> view() const { return {all.data(), divides}; }
};

}  // namespace Seira::Impl
