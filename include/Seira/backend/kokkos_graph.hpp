// SPDX-License-Identifier: Apache-2.0
#pragma once

// The ways into a Kokkos::Graph, which has them from Kokkos 4.7 on.

#include <Kokkos_Core.hpp>
#include <Kokkos_Graph.hpp>

#include <string>

namespace Seira::Impl {

template <class Exec>
inline constexpr bool joins_kokkos_graphs = KOKKOS_VERSION >= 40700;

#if defined(KOKKOS_ENABLE_HIP) && KOKKOS_VERSION < 50200 && !defined(KOKKOS_IMPL_HIP_NATIVE_GRAPH)
template <>
inline constexpr bool joins_kokkos_graphs<Kokkos::HIP> = false;
#endif

/// A node of what `work(exec)` submits. Kokkos calls it once, now, and keeps a copy with the node.
template <class Node, class Exec, class Work>
auto then_capture(const Node& before, const Exec& exec, const Work& work) {
#ifdef KOKKOS_ENABLE_HIP
  return before.hip_capture(exec, Work(work));
#else
  return before.cuda_capture(exec, Work(work));
#endif
}

}  // namespace Seira::Impl
