// SPDX-License-Identifier: Apache-2.0

#include <Seira/instance/impl/call_scope.hpp>

namespace Seira::Impl {

ToolRegion::ToolRegion(const Call& call) : m_open(Kokkos::Tools::profileLibraryLoaded()) {
  if (!m_open) return;
  // Kokkos may fence for a tool's sake, which would hang inside a kernel.
  check_callable(nullptr, call);
  Kokkos::Profiling::pushRegion(std::string("Seira::") + call.name);
}

}  // namespace Seira::Impl
