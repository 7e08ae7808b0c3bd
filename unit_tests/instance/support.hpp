// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/algorithms/parallel_scan.hpp>
#include <Seira/instance/mirror.hpp>
#include <Seira/instance/parallel_reduce.hpp>
#include <Seira/instance/resize.hpp>

#include "support/gate.hpp"
#include "support/tools.hpp"

namespace Seira::Test {

using Host = Kokkos::DefaultHostExecutionSpace;

/// Reads a contiguous View through the instance, so with a local fence alone.
template <class Exec, class View>
auto read(const Instance<Exec>& instance, const View& view) {
  const auto host = Seira::create_mirror_view(instance, Kokkos::WithoutInitializing, view);
  Seira::deep_copy(instance, host, view);
  instance.fence();
  return std::vector(host.data(), host.data() + host.size());
}

/// One thread sets to(i) = from(i) + add, late.
template <class Exec>
void slow_add(const Instance<Exec>& instance, const Vector<Exec, int>& to,
              const Vector<Exec, int>& from, int add, int microseconds = 20000) {
  parallel_for(
      instance, "slow", 1, KOKKOS_LAMBDA(int) {
        dawdle(microseconds);
        for (std::size_t i = 0; i < to.size(); ++i) to(i) = from(i) + add;
      });
}

struct AddOne {
  int* cells;
  KOKKOS_FUNCTION void operator()(int i) const { ++cells[i]; }
};

struct SumOfIndices {
  KOKKOS_FUNCTION void operator()(int i, int& sum) const { sum += i + 1; }
};

}  // namespace Seira::Test
