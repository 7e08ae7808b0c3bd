// SPDX-License-Identifier: Apache-2.0
#pragma once

// Kokkos's containers that are one View and a little more. They are known by their members, so that
// a program that uses none of them need not compile their headers.

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <type_traits>
#include <utility>

namespace Seira::Impl {

template <class T>
concept HasDynamicRank = requires(const T& view) { view.ConstDownCast(); };

template <class T>
concept HasOffsets = requires(const T& view) {
  view.begins();
  view.view();
};

/// The View that holds a container's elements. That of a `DynRankView` has rank 7.
template <class Data, class... Properties>
const Kokkos::View<Data, Properties...>& plain_view(const Kokkos::View<Data, Properties...>& view) {
  return view;  // NOLINT(bugprone-return-const-ref-from-parameter): callers pass named Views
}

template <HasDynamicRank View>
const auto& plain_view(const View& view) {
  return view.ConstDownCast();
}

template <HasOffsets View>
auto plain_view(const View& view) {
  return view.view();
}

template <class View>
using PlainView = std::remove_cvref_t<decltype(plain_view(std::declval<const View&>()))>;

template <class View>
std::size_t rank_of([[maybe_unused]] const View& view) {
  if constexpr (HasDynamicRank<View>) {
    return view.rank();
  } else {
    return PlainView<View>::rank();
  }
}

/// Whether a copy between the two can compile. A `DynRankView`'s rank is checked when it runs.
template <class To, class From>
concept RanksMayAgree =
    HasDynamicRank<To> || HasDynamicRank<From> || PlainView<To>::rank() == PlainView<From>::rank();

/// A View of Views is filled with one of those, not copied from it.
template <class T, class View>
concept ElementOf = std::is_same_v<T, typename View::non_const_value_type>;

}  // namespace Seira::Impl
