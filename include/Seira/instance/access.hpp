// SPDX-License-Identifier: Apache-2.0
#pragma once

// Tells the checker what it cannot find by itself; see docs/checker.md. With the checker off, these
// calls do nothing.

#include <Seira/concepts.hpp>
#include <Seira/instance/impl/access.hpp>
#include <Seira/label.hpp>

#include <cstdint>

namespace Seira {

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
  if (Impl::checking)
    Impl::check_host_access(Impl::Access::to(memory, use == HostUse::Write), label);
}

}  // namespace Seira
