// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/make_view.hpp>

struct Holdings {
  Seira::Instance<> wrapper;
  Kokkos::View<char*> view;
  std::size_t pool_bytes;
};

/// Each library wraps the instance, makes a View of 1024 bytes, and looks at the pool.
[[gnu::visibility("default")]] Holdings left(const Kokkos::DefaultExecutionSpace& exec);
[[gnu::visibility("default")]] Holdings right(const Kokkos::DefaultExecutionSpace& exec);
