// SPDX-License-Identifier: Apache-2.0
#pragma once

// What the sparse solvers take, and the form in which their kernels get it.

#include <Seira/instance/impl/region.hpp>
#include <Seira/instance/impl/vector.hpp>
#include <Seira/ordered/subgroup.hpp>
#include <Seira/sparse/concepts.hpp>
#include <Seira/sparse/impl/scalars.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>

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

/// A block's piece of a plan, for one of the columns. They take turns, so that they run side by
/// side and share each piece of the matrix.
struct Turn {
  std::int32_t piece;
  /// The block of this column's first piece.
  std::int32_t first_block;
  std::int32_t column;
  std::int32_t columns;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int32_t block_of(std::int32_t other) const {
    return first_block + other * columns;
  }
};

/// A block's share of one substitution, which solves (D / scale + T) x = b.
template <class Scalar>
struct Share : Turn {
  Vector<const Scalar> b;
  Vector<Scalar> x;
  RealOf<Scalar> scale;
  bool conjugate;
};

/// What else a triangle's plan must serve. Relaxed solves have a scale other than 1.
enum class Purpose : std::uint8_t { Solves, RelaxedSolves, Factorisation };

/// What the solve of one column needs as ordered work.
struct SolveShape {
  std::int32_t pieces = 0;
  std::int64_t slots = 0;
  int threads = 1;
  std::size_t scratch_bytes = 0;
  /// More resident teams than this would only add to the polling.
  std::int64_t useful_teams = std::numeric_limits<std::int32_t>::max();
};

}  // namespace Seira::Impl
