// SPDX-License-Identifier: Apache-2.0
#pragma once

// The chain that both Seira and bare CUDA run: each block adds one to what the last one wrote.

#include "benchmarks/timing.hpp"

namespace Seira::Perf {

inline constexpr int hops = 20000;
/// Floats that travel behind a flag: 512 bytes, one to a thread.
inline constexpr int hop_payload = 128;

inline void hop_arguments(benchmark::internal::Benchmark* benchmark) {
  benchmark->Apply(manual_time)->ArgName("teams")->Arg(8)->Arg(32)->Arg(128);
}

}  // namespace Seira::Perf
