// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/backend/host/queue.hpp>

#ifdef KOKKOS_ENABLE_SERIAL
namespace Seira::Impl {

template <>
struct Backend<Kokkos::Serial> : HostBackend<Kokkos::Serial> {
  static Kokkos::Serial create(const InstanceOptions& /*options*/, const Call& /*call*/) {
    return Kokkos::Serial(Kokkos::NewInstance{});
  }
  static auto& team_data(Kokkos::Impl::SerialInternal& internal) {
    return internal.m_thread_team_data;
  }
};

}  // namespace Seira::Impl
#endif
