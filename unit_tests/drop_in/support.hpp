// SPDX-License-Identifier: Apache-2.0
#pragma once

// The tests of this folder make each call with Kokkos and with Seira, and compare the results.

// The containers' headers come after Seira's, which must not depend on them.
// clang-format off
#include "instance/support.hpp"

#include <Seira/instance/dual_view.hpp>

#include <Kokkos_DualView.hpp>
#include <Kokkos_DynRankView.hpp>
#include <Kokkos_OffsetView.hpp>
// clang-format on

namespace Seira::Test {

/// All that a user can see of a container, and its elements in the order of their addresses.
struct Appearance {
  std::string label;
  std::vector<std::int64_t> shape;
  std::vector<double> elements;

  friend bool operator==(const Appearance&, const Appearance&) = default;
  friend std::ostream& operator<<(std::ostream& out, const Appearance& each) {
    return out << each.label << testing::PrintToString(each.shape)
               << testing::PrintToString(each.elements);
  }
};

template <class View>
Appearance appearance(const View& view, bool with_elements = true) {
  Appearance result{view.label(), {static_cast<std::int64_t>(Impl::rank_of(view))}, {}};
  if constexpr (Impl::PlainView<View>::rank() > 0) {
    for (int axis = 0; axis < result.shape.front(); ++axis) {
      result.shape.push_back(view.extent(axis));
      result.shape.push_back(view.stride(axis));
      if constexpr (Impl::HasOffsets<View>) result.shape.push_back(view.begin(axis));
    }
  }
  if (!with_elements) return result;
  using T = typename View::non_const_value_type;
  std::vector<T> elements(view.span());
  Kokkos::fence();
  Kokkos::deep_copy(Impl::Unowned<T*, Kokkos::HostSpace>(elements.data(), elements.size()),
                    Impl::Unowned<const T*, typename View::memory_space>(view.data(), view.span()));
  result.elements.assign(elements.begin(), elements.end());
  return result;
}

/// Sets a container's elements to 1, 2, 3 and so on, and returns it.
template <class View>
View filled(const View& view) {
  using T = typename View::value_type;
  const std::vector<T> values = counting<T>(view.span(), 1);
  Kokkos::fence();
  Kokkos::deep_copy(Impl::Unowned<T*, typename View::memory_space>(view.data(), view.span()),
                    Impl::Unowned<const T*, Kokkos::HostSpace>(values.data(), values.size()));
  return view;
}

/// The two have the same type, label, shape and, unless they are not initialised, elements.
template <class View, class Other>
testing::AssertionResult alike(const View& seira, const Other& kokkos, bool with_elements = true) {
  // Kokkos's own overloads spell one type in several ways.
  static_assert(std::is_same_v<typename View::memory_space, typename Other::memory_space>);
  static_assert(std::is_same_v<typename View::array_layout, typename Other::array_layout>);
  static_assert(std::is_assignable_v<View&, Other>);
  static_assert(std::is_same_v<typename View::value_type, typename Other::value_type>);
  const Appearance got = appearance(seira, with_elements);
  const Appearance wanted = appearance(kokkos, with_elements);
  if (got == wanted) return testing::AssertionSuccess();
  return testing::AssertionFailure() << got << ", but Kokkos gives " << wanted;
}

}  // namespace Seira::Test
