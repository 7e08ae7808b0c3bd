// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/deep_copy.hpp>

#include <concepts>
#include <ranges>
#include <type_traits>

namespace Seira {

/// A View that can be sent: of trivially copyable elements, in host, CUDA or HIP memory.
template <class T>
concept Sendable =
    AnyView<T> && std::is_trivially_copyable_v<typename T::value_type> && !Impl::foreign<T>;

template <class T, class From = T>
concept Receivable =
    Sendable<T> && std::same_as<typename T::value_type, typename From::non_const_value_type>;

/// A `Kokkos::ValLocScalar` of two numbers.
template <class T>
concept ValueWithLocation =
    std::same_as<T, Kokkos::ValLocScalar<decltype(T::val), decltype(T::loc)>> &&
    std::is_arithmetic_v<decltype(T::val)> && std::integral<decltype(T::loc)>;

/// An integer, `float`, `double`, a `Kokkos::complex` of those two, or a value with a location.
template <class T>
concept Reducible =
    (std::integral<T> && !std::same_as<T, bool> && sizeof(T) <= 8) || std::same_as<T, float> ||
    std::same_as<T, double> || std::same_as<T, Kokkos::complex<float>> ||
    std::same_as<T, Kokkos::complex<double>> || ValueWithLocation<T>;

/// One count of elements for each rank, such as in a `std::vector<int>`.
template <class T>
concept CountsByRank = std::ranges::input_range<T> && std::integral<std::ranges::range_value_t<T>>;

/// A rank-1 View of integers, in any memory.
template <class T>
concept IndexList =
    Sendable<T> && T::rank() == 1 && std::integral<typename T::non_const_value_type>;

/// A View in memory that the kernels of `Exec` can use.
template <class T, class Exec>
concept ReachableFrom =
    AnyView<T> && bool{Kokkos::SpaceAccessibility<Exec, typename T::memory_space>::accessible};

}  // namespace Seira
