// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/backend/host/queue.hpp>

namespace Seira::Impl {

/// Marks the OpenMP regions that the calling thread opens during its life, so that their worker
/// threads can tell that they run inside a Seira operation.
class RegionMark {
 public:
  RegionMark() noexcept;
  RegionMark(const RegionMark&) = delete;
  RegionMark& operator=(const RegionMark&) = delete;
  ~RegionMark();

  [[nodiscard]] static bool inside_marked_region() noexcept;

 private:
  [[maybe_unused]] bool m_outermost = false;
};

#ifdef KOKKOS_ENABLE_OPENMP
template <>
struct Backend<Kokkos::OpenMP> : HostBackend<Kokkos::OpenMP> {
  static constexpr bool catches = true;

  static Kokkos::OpenMP create(const InstanceOptions& options, const Call& call);
  static const char* launch_obstacle(const Kokkos::OpenMP& exec, bool teams);
  static auto& team_data(Kokkos::Impl::OpenMPInternal& internal) {
    return *internal.get_thread_data();
  }
};
#endif

}  // namespace Seira::Impl
