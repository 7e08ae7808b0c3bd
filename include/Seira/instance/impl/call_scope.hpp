// SPDX-License-Identifier: Apache-2.0
#pragma once

// The extent of a public call, for Kokkos Tools and for the checker.

#include <Seira/instance/impl/check_hooks.hpp>

#include <concepts>

namespace Seira::Impl {

/// A Kokkos Tools region that is named after the call, such as "Seira::deep_copy".
class ToolRegion {
 public:
  explicit ToolRegion(const Call& call);
  ToolRegion(const ToolRegion&) = delete;
  ToolRegion& operator=(const ToolRegion&) = delete;
  ~ToolRegion() {
    if (m_open) [[unlikely]]
      Kokkos::Profiling::popRegion();
  }

 private:
  bool m_open;
};

class CallScope {
 public:
  /// `describe` is as for `CheckScope`.
  template <std::invocable<Uses&> Describe>
  CallScope(Queue& queue, const Call& call, const Describe& describe)
      : m_region(call), m_checked(queue, call, describe) {}

 private:
  ToolRegion m_region;
  CheckScope m_checked;
};

}  // namespace Seira::Impl
