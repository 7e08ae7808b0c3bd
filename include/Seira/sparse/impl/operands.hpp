// SPDX-License-Identifier: Apache-2.0
#pragma once

// What the sparse solvers take, and the form in which their kernels get it.

#include <Seira/instance/impl/region.hpp>
#include <Seira/instance/impl/vector.hpp>
#include <Seira/ordered/subgroup.hpp>
#include <Seira/sparse/concepts.hpp>

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <utility>

namespace Seira::Impl {

template <class T>
struct Columns {
  T* data = nullptr;
  std::int64_t stride = 1;
  std::int64_t column_stride = 0;

  template <class View>
  static Columns of(const View& view) {
    return {view.data(), static_cast<std::int64_t>(view.stride(0)),
            View::rank() == 2 ? static_cast<std::int64_t>(view.stride(View::rank() - 1)) : 0};
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Vector<T> operator[](std::int64_t column) const {
    return {data + column * column_stride, stride};
  }
  /// Without the first `count` columns.
  [[nodiscard]] Columns after(std::int64_t count) const {
    return {data + count * column_stride, stride, column_stride};
  }
  [[nodiscard]] Columns<const T> as_const() const { return {data, stride, column_stride}; }
  [[nodiscard]] Region region(std::int64_t column, std::int64_t rows) const {
    constexpr std::int64_t bytes = sizeof(T);
    return {reinterpret_cast<std::uintptr_t>(data + column * column_stride),
            {{bytes, 1}, {rows, bytes * stride}}};
  }
};

/// `count` right-hand sides and their solutions.
template <class Scalar>
struct Operands {
  Columns<const Scalar> b;
  Columns<Scalar> x;
  std::int64_t count;

  /// Calls `use(batch)` for the columns, at most `most` at a time.
  template <class Use>
  void for_batches(std::int64_t most, const Use& use) const {
    for (std::int64_t done = 0; done < count; done += most)
      use(Operands{b.after(done), x.after(done), std::min(count - done, most)});
  }
};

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

/// A block's share of one substitution: it solves (D / scale + T) x = b for its piece of the plan,
/// and piece p is the launch's block `first_block + p * columns`.
template <class Scalar>
struct Share {
  std::int32_t piece;
  std::int32_t first_block;
  std::int32_t column;
  std::int32_t columns;
  Vector<const Scalar> b;
  Vector<Scalar> x;
  RealOf<Scalar> scale;
  bool conjugate;
};

}  // namespace Seira::Impl
