// SPDX-License-Identifier: Apache-2.0
#pragma once

// Chooses the team size of an ordered launch, checks it, and finds how many teams fit at once.

#include <Seira/backend/gpu/launch.hpp>
#include <Seira/backend/host/launch.hpp>
#include <Seira/instance/impl/launch.hpp>
#include <Seira/ordered/policy.hpp>

#include <algorithm>
#include <string>
#include <type_traits>

namespace Seira::Impl {

struct Geometry {
  int team_size = 0;
  int vector_length = 0;
  int resident_teams = 0;
  TeamScratch scratch;
};

/// All that a geometry depends on, apart from the kernel's type.
struct GeometryRequest {
  int device = -1;
  int concurrency = 0;
  int team_size = 0;
  int vector_length = 0;
  ScratchSizes scratch;

  friend bool operator==(const GeometryRequest&, const GeometryRequest&) = default;
};

/// The Kokkos policy under an ordered one. `team_size` may be `Kokkos::AUTO`.
template <class Bounds, class Exec, class TeamSize>
auto hardware_policy(const Exec& exec, int teams, TeamSize team_size, int vector_length,
                     const TeamScratch& scratch) {
  using Teams = TeamBackend<Exec>;
  using Light = Kokkos::Experimental::WorkItemProperty::HintLightWeight_t;
  Kokkos::TeamPolicy<Exec, Bounds, Light> policy(exec, teams, team_size, vector_length);
  policy.set_scratch_size(0, Kokkos::PerTeam(scratch.bytes[0] + Teams::reserved_scratch));
  if (!Teams::own_level_one) policy.set_scratch_size(1, Kokkos::PerTeam(scratch.bytes[1]));
  policy.set_chunk_size(1);
  return policy;
}

template <class Body>
TeamScratch scratch_for(const GeometryRequest& request, const Body& body, int team_size) {
  return {{request.scratch.bytes(0, team_size, functor_scratch(body, team_size)),
           request.scratch.bytes(1, team_size, 0)}};
}

template <class Bounds, class Exec, class Kernel>
Geometry find_geometry(const Exec& exec, const GeometryRequest& request, const Kernel& kernel,
                       const Call& call) {
  using Teams = TeamBackend<Exec>;
  const auto check = [&](const char* what, std::size_t value, std::size_t limit) {
    if (value <= limit) return;
    call.fail(std::string(what) + " is " + std::to_string(value) + ", but at most " +
              std::to_string(limit) + " is possible for this kernel on this instance");
  };
  check("the vector length", request.vector_length, Teams::max_vector_length());

  const auto probe = hardware_policy<Bounds>(exec, 1, Kokkos::AUTO, request.vector_length, {});
  const void* const entry =
      Teams::template entry_in_kokkos<Kernel, std::remove_const_t<decltype(probe)>>();
  const auto level_zero_limit = [&](int team_size) {
    return TeamLaunch<Exec>::room(exec, entry, {team_size, request.vector_length});
  };
  int size = request.team_size;
  if (size < 0) {
    size = probe.team_size_recommended(kernel, Kokkos::ParallelForTag());
    while (size > 1 && scratch_for(request, kernel.job, size).bytes[0] > level_zero_limit(size)) {
      size /= 2;
    }
  }
  check("the team size", size, probe.team_size_max(kernel, Kokkos::ParallelForTag()));
  const TeamScratch scratch = scratch_for(request, kernel.job, size);
  check("level-0 scratch, in bytes a team,", scratch.bytes[0], level_zero_limit(size));
  check("level-1 scratch, in bytes a team,", scratch.bytes[1], probe.scratch_size_max(1));

  const KernelCall one_team{entry, nullptr, 1, {size, request.vector_length}, scratch};
  return {size, request.vector_length, TeamLaunch<Exec>::resident_teams(exec, one_team), scratch};
}

/// `find_geometry`, remembered for a relaunch.
template <class Exec, class Policy, class Kernel>
Geometry geometry_of(const Exec& exec, int device, const Policy& policy, const Kernel& kernel,
                     const Call& call) {
  const GeometryRequest request{device, concurrency_of(exec), policy.team_size(),
                                policy.vector_length(), policy.impl_scratch()};
  thread_local GeometryRequest last_request;
  thread_local Geometry last;
  // A functor's own request for scratch can change between launches.
  if (request != last_request ||
      scratch_for(request, kernel.job, last.team_size).bytes[0] != last.scratch.bytes[0]) {
    last = find_geometry<typename Policy::launch_bounds>(exec, request, kernel, call);
    last_request = request;
  }
  return last;
}

}  // namespace Seira::Impl
