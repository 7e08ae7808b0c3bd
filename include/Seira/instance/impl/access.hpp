// SPDX-License-Identifier: Apache-2.0
#pragma once

// The accesses that the checker is told of.

#include <Seira/instance/impl/region.hpp>
#include <Seira/label.hpp>

#include <memory>
#include <string>
#include <vector>

namespace Seira::Impl {

struct Access {
  Region region;
  bool writes = false;
  std::string label;

  template <Declarable T>
  static Access to(const T& memory, bool writing) {
    if constexpr (Kokkos::is_view_v<T>) {
      return {Region::of(memory), writing, memory.label()};
    } else {
      return {Region::of(memory), writing, ""};
    }
  }
};

struct AccessList {
  std::vector<Access> items;
};

/// Set before `main` if `SEIRA_CHECK` or `SEIRA_TRACE` is.
extern bool checking;

template <Declarable... Memory>
Accesses declare(bool writing, const Memory&... memory) {
  if (!checking) return {};
  return {std::make_shared<const AccessList>(AccessList{{Access::to(memory, writing)...}})};
}

void check_host_access(const Access& access, const Label& label);

}  // namespace Seira::Impl
