// SPDX-License-Identifier: Apache-2.0
#pragma once

// Each of these tests compiles several kernels, so they run on the default execution space alone.

#include "program/support.hpp"

namespace Seira::Test {

using Exec = Kokkos::DefaultExecutionSpace;
using Memory = Exec::memory_space;
using Teams = Kokkos::TeamPolicy<Exec>;
using Team = Teams::member_type;
using Words = Vector<Exec, unsigned>;
template <class T>
using Cell = Kokkos::View<T, Memory>;

/// Runs a program and waits for it, and returns the text of its error.
template <Program Root>
std::string outcome_of(const Instance<Exec>& instance, const Root& program, const RunOptions& way) {
  return error_of([&] {
    run(instance, "whole", program, way);
    instance.fence();
  });
}
inline constexpr const char* no_error = "nothing was thrown";

/// Adds to each element, so it shows one that is skipped or done twice.
struct Add {
  Words words;
  unsigned amount = 1;

  KOKKOS_FUNCTION void operator()(int i) const { words(i) += amount; }
};

}  // namespace Seira::Test
