// SPDX-License-Identifier: Apache-2.0
#pragma once

// What Seira's templates require of Kokkos's types.

#include <Kokkos_Core.hpp>
#include <Seira/impl/containers.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

namespace Seira {

template <class T>
concept ExecutionSpace = Kokkos::is_execution_space_v<T>;

template <class T>
concept MemorySpace = Kokkos::is_memory_space_v<T>;

template <class T>
concept AnyView = Kokkos::is_view_v<T>;

template <class T>
concept WritableView = AnyView<T> && !std::is_const_v<typename T::value_type>;

/// A `View`, a class derived from one, a `DynRankView` or an `OffsetView`.
template <class T>
concept ViewLike = requires(const T& view) { Impl::plain_view(view); };

template <class T>
concept WritableViewLike = ViewLike<T> && !std::is_const_v<typename T::value_type>;

template <class T>
concept AnyDualView = ViewLike<typename T::t_dev> && ViewLike<typename T::t_host>;

/// One of those, or a container that Seira refuses with a message, such as a `ScatterView`.
template <class T>
concept KokkosContainer =
    ExecutionSpace<typename T::execution_space> && !Kokkos::is_space<T>::value;

template <class T>
concept TriviallyCopyable = std::is_trivially_copyable_v<T>;

/// A rank-1 View that kernels of `Exec` can reach.
template <class T, class Exec>
concept VectorOn = Kokkos::is_view_v<T> && T::rank() == 1 &&
                   bool{Kokkos::SpaceAccessibility<Exec, typename T::memory_space>::accessible};

template <class T, class Exec>
concept WritableVectorOn = VectorOn<T, Exec> && !std::is_const_v<typename T::value_type>;

/// A View, a subview or a `DualView`, or a `std::span` for memory that has none.
template <class T>
concept Declarable = ViewLike<T> || AnyDualView<T> ||
                     std::same_as<T, std::span<typename T::element_type, T::extent>>;

/// A count or an extent: whatever Kokkos converts to `std::size_t`.
template <class T>
concept SizeArgument = std::convertible_to<const T&, std::size_t>;

/// The extents or the mapping of an `mdspan`, as a View of Kokkos 5 gives them.
template <class T>
concept MdspanShape = !KokkosContainer<T> && requires { typename T::rank_type; };

/// Extents, one object that holds them, or an `OffsetView`'s pairs of first and last index.
template <class... Args>
concept ViewShape =
    (SizeArgument<Args> && ...) ||
    (sizeof...(Args) == 1 && ((Kokkos::is_array_layout_v<Args> || MdspanShape<Args>) && ...)) ||
    (std::convertible_to<Args, std::pair<std::int64_t, std::int64_t>> && ...);

/// What `Kokkos::view_alloc` returns.
template <class T>
concept ViewProperties = requires { T::has_label; };

/// The same, or a single property that Kokkos takes in its place.
template <class T>
concept ViewPropertyArgument = ViewProperties<T> || Kokkos::is_space<T>::value ||
                               std::same_as<const T, decltype(Kokkos::WithoutInitializing)> ||
                               std::same_as<const T, decltype(Kokkos::SequentialHostInit)> ||
                               std::same_as<const T, decltype(Kokkos::AllowPadding)>;

/// What a dispatch iterates over: a count, or a Kokkos policy.
template <class T>
concept CountOrPolicy = SizeArgument<T> || Kokkos::is_execution_policy_v<T>;

/// All that Kokkos asks of a functor's type is that it can be copied.
template <class T>
concept KernelFunctor = std::is_copy_constructible_v<T>;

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
