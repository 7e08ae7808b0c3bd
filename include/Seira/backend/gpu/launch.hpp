// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/backend/gpu/team.hpp>
#include <Seira/backend/kernel_call.hpp>

#include <cstddef>
#include <string>

#ifdef SEIRA_IMPL_HAS_GPU
namespace Seira::Impl {

namespace Gpu {

/// The member has no scratch, since `TeamBackend::Team` makes the members that bodies see.
__device__ __forceinline__ Member hardware_member() {
  return {nullptr, 0, 0, nullptr, 0, static_cast<int>(blockIdx.x), static_cast<int>(gridDim.x)};
}

template <class Kernel>
__global__ void team_kernel(const SEIRA_IMPL_IN_PLACE Kernel kernel) {
  kernel(hardware_member());
}

template <class Kernel, unsigned Threads, unsigned Teams>
__global__ __launch_bounds__(Threads, Teams) void bounded_team_kernel(
    const SEIRA_IMPL_IN_PLACE Kernel kernel) {
  kernel(hardware_member());
}

/// The dynamic shared memory of a team.
inline std::size_t shared_bytes(const KernelCall& call) {
  return TeamBackend<Exec>::reduction_bytes(call.shape.size) + call.scratch.bytes[0];
}

}  // namespace Gpu

/// host/launch.hpp describes the members.
template <>
struct TeamLaunch<Gpu::Exec> {
  static constexpr std::size_t max_kernel_bytes = Gpu::max_argument_bytes;

  template <class Kernel, class Bounds>
  static const void* entry() {
    SEIRA_IMPL_ENSURE_ATOMIC_LOCKS();
    if constexpr (Bounds::maxTperB == 0) {
      return reinterpret_cast<const void*>(&Gpu::team_kernel<Kernel>);
    } else {
      return reinterpret_cast<const void*>(
          &Gpu::bounded_team_kernel<Kernel, Bounds::maxTperB, Bounds::minBperSM>);
    }
  }

  static int most_threads(const Gpu::Exec& exec, const void* entry);
  static std::size_t room(const Gpu::Exec& exec, const void* entry, TeamShape shape);
  static int resident_teams(const Gpu::Exec& exec, const KernelCall& call);
  static void launch(const Gpu::Exec& exec, const std::string& label, const KernelCall& call);
};

}  // namespace Seira::Impl
#endif
