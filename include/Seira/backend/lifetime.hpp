// SPDX-License-Identifier: Apache-2.0
#pragma once

// What Seira learns of Kokkos's initialize and finalize, and of its global fences.

#include <string>

namespace Seira::Impl {

/// Has Kokkos's finalize call `work` after all the application's hooks, whenever those were
/// registered, and before it ends any execution space. There is room for one function.
void after_finalize_hooks(void (*work)()) noexcept;

/// A GPU cannot be fenced while any of its streams is being captured. While one of these lives, the
/// global fences of other threads wait, and those of its own thread call it.
class FenceFilter {
 public:
  FenceFilter();
  FenceFilter(const FenceFilter&) = delete;
  FenceFilter& operator=(const FenceFilter&) = delete;
  virtual ~FenceFilter();

  /// If it throws, there is no fence and no `after`.
  virtual void before(const std::string& label) = 0;
  virtual void after() = 0;

 private:
  FenceFilter* m_outer;
};

/// Whether the calling thread is the one that initialized Kokkos.
bool on_initial_thread() noexcept;

}  // namespace Seira::Impl
