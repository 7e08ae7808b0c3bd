// SPDX-License-Identifier: Apache-2.0
#pragma once

// The layout of a triangular solve for a CPU.
//
// The rows, in serial order, are cut into chunks where the dependencies are weakest. A block
// solves one chunk as the serial loop would, after waiting for the chunks that it reads. Where
// threads cannot win, there is one chunk.

#include <Seira/sparse/pattern.hpp>

#include <cstdint>
#include <vector>

namespace Seira::Impl {

/// Steps of the serial order; see `TriangularPattern::in_order`.
struct Chunk {
  std::int32_t begin;
  std::int32_t end;
};

struct ChunkPlan {
  /// By block, in an order in which every block follows those that it waits for.
  std::vector<Chunk> chunks;
  Lists<std::int32_t> awaited;
};

ChunkPlan plan_chunks(const TriangularPattern& pattern, int threads);

}  // namespace Seira::Impl
