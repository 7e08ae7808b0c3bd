// SPDX-License-Identifier: Apache-2.0
#include "library.hpp"

#ifndef SIDE
#define SIDE left
#endif

Holdings SIDE(const Kokkos::DefaultExecutionSpace& exec) {
  const Seira::Instance<> wrapper(exec);
  const Kokkos::View<char*> view = Seira::make_view<char*>(wrapper, "view", 1024);
  return {wrapper, view, Seira::pool_stats().used_bytes};
}
