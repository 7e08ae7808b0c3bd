// SPDX-License-Identifier: Apache-2.0
#pragma once

// What the sparse solvers take, and the form in which their kernels get it.

#include <Seira/instance/region.hpp>
#include <Seira/instance/vector.hpp>
#include <Seira/ordered/subgroup.hpp>
#include <algorithm>
#include <concepts>
#include <cstdint>
#include <type_traits>

namespace Seira {

/// A floating-point type, or a `Kokkos::complex` of `float` or `double`.
template <class T>
concept SparseScalar = std::floating_point<T> || std::same_as<T, Kokkos::complex<float>> ||
                       std::same_as<T, Kokkos::complex<double>>;

template <class T, class Exec>
concept IndexVectorOn = VectorOn<T, Exec> && std::integral<typename T::non_const_value_type>;

template <class T, class Exec, class Scalar>
concept ScalarVectorOn =
    VectorOn<T, Exec> && std::same_as<typename T::non_const_value_type, Scalar>;

/// One vector, or a rank-2 View whose columns are vectors.
template <class T, class Exec, class Scalar>
concept ColumnsOn = Kokkos::is_view_v<T> && (T::rank() == 1 || T::rank() == 2) &&
                    bool{Kokkos::SpaceAccessibility<Exec, typename T::memory_space>::accessible} &&
                    std::same_as<typename T::non_const_value_type, Scalar>;

template <class T, class Exec, class Scalar>
concept WritableColumnsOn = ColumnsOn<T, Exec, Scalar> && !std::is_const_v<typename T::value_type>;

/// A `KokkosSparse::CrsMatrix`, or anything with the same `graph` and `values`.
template <class T>
concept CompressedRows = requires(const T& matrix) { matrix.graph.row_map, matrix.values; };

namespace Impl {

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

}  // namespace Impl
}  // namespace Seira
