// SPDX-License-Identifier: Apache-2.0
#pragma once

// What Seira learns of Kokkos's initialize and finalize.

namespace Seira::Impl {

/// Has Kokkos's finalize call `work` after all the application's hooks, whenever those were
/// registered, and before it ends any execution space. There is room for one function.
void after_finalize_hooks(void (*work)()) noexcept;

/// Whether the calling thread is the one that initialized Kokkos.
bool on_initial_thread() noexcept;

}  // namespace Seira::Impl
