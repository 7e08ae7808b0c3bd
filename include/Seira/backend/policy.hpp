// SPDX-License-Identifier: Apache-2.0
#pragma once

// Reaches into Kokkos's policies, which have no public way to change their instance.

#include <Seira/backend/queue.hpp>

#include <cstdint>
#include <type_traits>

namespace Seira::Impl {

template <class Policy>
concept TeamPolicyType = requires(const Policy& policy) { policy.league_size(); };

template <class Policy>
concept BoxPolicy = requires { Policy::inner_direction; };

template <class Policy>
concept RangePolicyType = requires(const Policy& policy) { policy.end() - policy.begin(); };

/// Puts a policy on an instance and keeps all its other settings.
template <class Policy>
void set_space(Policy& policy, const typename Policy::execution_space& exec) {
  using Exec = typename Policy::execution_space;
  if constexpr (std::is_reference_v<decltype(policy.space())>) {
    const_cast<Exec&>(policy.space()) = exec;
  } else {
    // Only the team policies of some generic back ends hide their instance like this.
    Policy moved =
        policy.impl_auto_team_size()
            ? Policy(exec, policy.league_size(), Kokkos::AUTO, policy.impl_vector_length())
            : Policy(exec, policy.league_size(), policy.team_size(), policy.impl_vector_length());
    for (const int level : {0, 1}) {
      const std::size_t per_team = policy.scratch_size(level, 0);
      moved.set_scratch_size(level, Kokkos::PerTeam(per_team),
                             Kokkos::PerThread(policy.scratch_size(level, 1) - per_team));
    }
    policy = moved.set_chunk_size(policy.chunk_size());
  }
}

/// The bounds and tiles of an `MDRangePolicy`, by axis from the innermost one outwards.
template <int Rank>
struct IndexBox {
  std::int64_t lower[Rank];
  std::int64_t extent[Rank];
  std::int64_t tile[Rank];
  /// Whether Kokkos chose the tiles.
  bool default_tiles;
};

template <class Policy>
inline constexpr bool last_index_is_inner = Policy::inner_direction == Kokkos::Iterate::Right;

template <class Policy>
IndexBox<Policy::rank> bounds_of(const Policy& policy) {
  IndexBox<Policy::rank> bounds{{}, {}, {}, policy.impl_tune_tile_size()};
  for (int axis = 0; axis < Policy::rank; ++axis) {
    const int index = last_index_is_inner<Policy> ? Policy::rank - 1 - axis : axis;
    bounds.lower[axis] = policy.m_lower[index];
    bounds.extent[axis] = policy.m_upper[index] - policy.m_lower[index];
    bounds.tile[axis] = policy.m_tile[index];
  }
  return bounds;
}

/// A range that `without_constant_buffer` leaves as it is.
template <class Exec>
using LightRange = std::conditional_t<
    Backend<Exec>::asynchronous,
    Kokkos::RangePolicy<Exec, Kokkos::Experimental::WorkItemProperty::HintLightWeight_t>,
    Kokkos::RangePolicy<Exec>>;

/// Whether Kokkos's `parallel_for`, with its own few members, stays below 512 bytes.
template <class Policy, class Functor>
inline constexpr bool is_small_loop = sizeof(Policy) + sizeof(Functor) <= 384;

/// Kokkos passes functors of 512 bytes or more through one constant buffer per device, for which
/// the host waits on other instances. Its light-weight hint avoids that buffer.
template <class Policy>
auto without_constant_buffer(Policy&& policy) {
  using Plain = std::remove_cvref_t<Policy>;
  using Property = Kokkos::Experimental::WorkItemProperty;
  if constexpr (Backend<typename Plain::execution_space>::asynchronous &&
                std::is_same_v<typename Plain::work_item_property, Property::None_t>) {
    return Kokkos::Experimental::require(policy, Property::HintLightWeight);
  } else {
    return Plain(std::forward<Policy>(policy));
  }
}

}  // namespace Seira::Impl
