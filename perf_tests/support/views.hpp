// SPDX-License-Identifier: Apache-2.0
#pragma once

// Moves test and benchmark data between vectors and plain Kokkos Views. Both ways fence globally.

#include <Kokkos_Core.hpp>
#include <string>
#include <vector>

namespace Seira::Perf {

template <class Exec, class T>
using Vector = Kokkos::View<T*, typename Exec::memory_space>;

template <class T>
using HostSpan = Kokkos::View<T*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>;

/// A View of `Element`, converted from the vector's type.
template <class Exec, class Element, class T>
Vector<Exec, Element> to_view(const std::string& label, const std::vector<T>& host) {
  const std::vector<Element> converted(host.begin(), host.end());
  const Vector<Exec, Element> view(label, host.size());
  Kokkos::deep_copy(view, HostSpan<const Element>(converted.data(), converted.size()));
  return view;
}

/// The elements of a contiguous View, in the order of its memory.
template <class View>
auto to_vector(const View& view) {
  using T = typename View::non_const_value_type;
  using Flat = Kokkos::View<const T*, typename View::memory_space, Kokkos::MemoryUnmanaged>;
  std::vector<T> host(view.size());
  Kokkos::deep_copy(HostSpan<T>(host.data(), host.size()), Flat(view.data(), view.size()));
  return host;
}

}  // namespace Seira::Perf
