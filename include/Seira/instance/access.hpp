// SPDX-License-Identifier: Apache-2.0
#pragma once

// Tells the checker what it cannot find by itself; see docs/checker.md. With the checker off, these
// calls do nothing.

#include <Seira/instance/region.hpp>
#include <Seira/label.hpp>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace Seira {

namespace Impl {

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
extern bool watching;

template <Declarable... Memory>
Accesses declare(bool writing, const Memory&... memory) {
  if (!watching) return {};
  return {std::make_shared<const AccessList>(AccessList{{Access::to(memory, writing)...}})};
}

void check_host_access(const Access& access, const Label& label);

}  // namespace Impl

/// For an operation's label: `{"name", Seira::reads(a, b), Seira::writes(c)}`. An allocation of
/// which a part is declared is taken to be used as declared, and nowhere else.
template <Declarable... Memory>
[[nodiscard]] Accesses reads(const Memory&... memory) {
  return Impl::declare(false, memory...);
}

/// It may be read as well.
template <Declarable... Memory>
[[nodiscard]] Accesses writes(const Memory&... memory) {
  return Impl::declare(true, memory...);
}

enum class HostUse : std::uint8_t { Read, Write };

/// Checks that the host may use the memory now. It orders nothing, and the host does not wait.
template <Declarable Memory>
void host_access(const Memory& memory, HostUse use = HostUse::Read, const Label& label = "") {
  if (Impl::watching)
    Impl::check_host_access(Impl::Access::to(memory, use == HostUse::Write), label);
}

}  // namespace Seira
