// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <limits>

namespace Seira {

/// How a program runs. It changes no result beyond the rounding of reductions.
enum class RunMode : std::uint8_t {
  /// Seira chooses from the program's shape and the device.
  Automatic,
  /// One kernel.
  Fused,
  /// A kernel for each stage. The host does not wait for a GPU, which runs the branches and loops.
  /// Where the back end cannot do that, a program that has some is `HostDriven`.
  Separate,
  /// A kernel for each stage. The host waits for the instance at each predicate, at each trip of a
  /// count in a View, and once in 1024 kernels. Such a wait throws the failures of all
  /// launches before it, and the run then stops.
  HostDriven,
};

struct RunOptions {
  /// Limits the teams of each kernel. It changes no result.
  int max_teams = std::numeric_limits<int>::max();
  RunMode mode = RunMode::Automatic;
};

}  // namespace Seira
