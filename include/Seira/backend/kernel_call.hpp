// SPDX-License-Identifier: Apache-2.0
#pragma once

// A launch of teams whose kernel has lost its type, so that one function can submit any kernel to a
// stream or add it to a graph.

#include <Seira/backend/team_types.hpp>

#include <cstddef>

namespace Seira::Impl {

struct TeamShape {
  int size = 1;
  int vector_length = 1;

  [[nodiscard]] int threads() const { return size * vector_length; }
};

struct KernelCall {
  /// From `TeamLaunch::entry`.
  const void* entry = nullptr;
  /// The object that each thread calls with its Kokkos member.
  const void* kernel = nullptr;
  int teams = 1;
  TeamShape shape;
  TeamScratch scratch;
};

/// host/launch.hpp describes the members.
template <class Exec>
struct TeamLaunch;

}  // namespace Seira::Impl
