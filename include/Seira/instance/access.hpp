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
  return Impl::declare(Impl::DeclaredUse::Read, memory...);
}

/// It may be read as well.
template <Declarable... Memory>
[[nodiscard]] Accesses writes(const Memory&... memory) {
  return Impl::declare(Impl::DeclaredUse::Write, memory...);
}

/// The operation uses the memory by atomic operations alone, so it does not race with another that
/// does the same. `reads` and `writes` say so too, of a View with the `Atomic` trait.
template <Declarable... Memory>
[[nodiscard]] Accesses updates_atomically(const Memory&... memory) {
  return Impl::declare(Impl::DeclaredUse::AtomicUpdate, memory...);
}

/// The label's other declarations are complete: the kernel touches none of the other Views that its
/// functor holds.
[[nodiscard]] Accesses nothing_else();

enum class HostUse : std::uint8_t { Read, Write };

/// Checks that the host may use the memory now. It orders nothing, and the host does not wait. Of a
/// `DualView` it checks the host's side, where a declaration names the device's.
template <Declarable Memory>
void host_access(const Memory& memory, HostUse use = HostUse::Read, const Label& label = "") {
  if constexpr (AnyDualView<Memory>) {
    host_access(memory.view_host(), use, label);
  } else if (Impl::checking) {
    Impl::check_host_access(Impl::Access::to(memory, use == HostUse::Write), label);
  }
}

}  // namespace Seira
