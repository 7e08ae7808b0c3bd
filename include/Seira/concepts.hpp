// SPDX-License-Identifier: Apache-2.0
#pragma once

// What Seira's templates require of Kokkos's types.

#include <Kokkos_Core.hpp>

#include <concepts>
#include <span>
#include <type_traits>

namespace Seira {

template <class T>
concept ExecutionSpace = Kokkos::is_execution_space_v<T>;

template <class T>
concept MemorySpace = Kokkos::is_memory_space_v<T>;

template <class T>
concept AnyView = Kokkos::is_view_v<T>;

template <class T>
concept WritableView = AnyView<T> && !std::is_const_v<typename T::value_type>;

template <class T>
concept TriviallyCopyable = std::is_trivially_copyable_v<T>;

/// A rank-1 View that kernels of `Exec` can reach.
template <class T, class Exec>
concept VectorOn = Kokkos::is_view_v<T> && T::rank() == 1 &&
                   bool{Kokkos::SpaceAccessibility<Exec, typename T::memory_space>::accessible};

template <class T, class Exec>
concept WritableVectorOn = VectorOn<T, Exec> && !std::is_const_v<typename T::value_type>;

/// A View or subview, or a `std::span` for memory that has none.
template <class T>
concept Declarable =
    Kokkos::is_view_v<T> || std::same_as<T, std::span<typename T::element_type, T::extent>>;

/// Extents, or one Kokkos layout that holds them.
template <class... Args>
concept ViewShape = (std::integral<Args> && ...) ||
                    (sizeof...(Args) == 1 && (Kokkos::is_array_layout_v<Args> && ...));

/// What a dispatch iterates over: a count, or a Kokkos policy.
template <class T>
concept CountOrPolicy = std::integral<T> || Kokkos::is_execution_policy_v<T>;

/// A reducer, a View, a pointer, or a variable that can be written.
template <class T>
concept ResultArgument =
    Kokkos::is_reducer_v<std::remove_cvref_t<T>> || Kokkos::is_view_v<std::remove_cvref_t<T>> ||
    std::is_pointer_v<std::remove_cvref_t<T>> ||
    (std::is_lvalue_reference_v<T> && !std::is_const_v<std::remove_reference_t<T>>);

/// What `Kokkos::PerTeam(bytes)` and `Kokkos::PerThread(bytes)` return.
template <class T>
concept ScratchRequest = std::same_as<T, decltype(Kokkos::PerTeam(0))> ||
                         std::same_as<T, decltype(Kokkos::PerThread(0))>;

/// A team size or vector length.
template <class T>
concept SizeOrAuto = std::integral<T> || std::same_as<T, Kokkos::AUTO_t>;

}  // namespace Seira
