// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/concepts.hpp>
#include <Seira/ordered/subgroup.hpp>

#include <concepts>
#include <type_traits>
#include <utility>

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

/// A `KokkosSparse::CrsMatrix` or `BsrMatrix`, or anything with the same `graph` and `values`. If
/// it has `numCols()` or `blockDim()`, they count too.
template <class T>
concept CompressedRows = requires(const T& matrix) { matrix.graph.row_map, matrix.values; };

template <class T, class Exec, class Scalar>
concept CompressedRowsOn =
    CompressedRows<T> &&
    IndexVectorOn<std::remove_cvref_t<decltype(std::declval<T>().graph.row_map)>, Exec> &&
    IndexVectorOn<std::remove_cvref_t<decltype(std::declval<T>().graph.entries)>, Exec> &&
    ScalarVectorOn<std::remove_cvref_t<decltype(std::declval<T>().values)>, Exec, Scalar>;

}  // namespace Seira
