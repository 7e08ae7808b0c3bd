// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/deep_copy.hpp>

#include <concepts>
#include <type_traits>

namespace Seira {

/// A View that can be sent: of trivially copyable elements, in host, CUDA or HIP memory.
template <class T>
concept Sendable =
    AnyView<T> && std::is_trivially_copyable_v<typename T::value_type> && !Impl::foreign<T>;

template <class T, class From = T>
concept Receivable =
    Sendable<T> && std::same_as<typename T::value_type, typename From::non_const_value_type>;

/// An integer, `float`, `double`, or a `Kokkos::complex` of those two.
template <class T>
concept Reducible =
    (std::integral<T> && !std::same_as<T, bool> && sizeof(T) <= 8) || std::same_as<T, float> ||
    std::same_as<T, double> || std::same_as<T, Kokkos::complex<float>> ||
    std::same_as<T, Kokkos::complex<double>>;

}  // namespace Seira
