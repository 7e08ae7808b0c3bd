// SPDX-License-Identifier: Apache-2.0
#pragma once

// The messages of an allreduce. Ranks are combined in pairs, then pairs of pairs, and so on. That
// tree is the same for every element and every length, and all ranks get the same bits. The rings
// that MPI and NCCL use for long arrays add each part in another order.

#include <cstdint>
#include <vector>

namespace Seira::Impl {

/// One step of a rank, in elements of its result, which at first holds its own values.
struct Swap {
  /// An empty one is no message.
  struct Part {
    std::int64_t first = 0;
    std::int64_t count = 0;
  };

  int peer;
  Part sent;
  Part received;
  /// The received elements are combined with the rank's own, where otherwise they replace them.
  bool merges;
};

std::vector<Swap> butterfly(int rank, int ranks, std::int64_t count, std::int64_t element_bytes);

}  // namespace Seira::Impl
