// SPDX-License-Identifier: Apache-2.0
#pragma once

// The layout of a triangular solve for a CPU.
//
// The rows, in serial order, are cut into chunks where the dependencies are weakest. A block
// solves one chunk as the serial loop would, after waiting for the chunks that it reads. Where
// threads cannot win, there is one chunk.

#include <Seira/sparse/impl/pattern.hpp>

#include <cstdint>
#include <vector>

namespace Seira::Impl {

/// Lists of items, one list after another.
template <class Item>
struct Lists {
  std::vector<std::int64_t> offsets{0};
  std::vector<Item> items;

  void end_list() { offsets.push_back(static_cast<std::int64_t>(items.size())); }
  [[nodiscard]] std::int64_t begin(std::int64_t list) const { return offsets[list]; }
  [[nodiscard]] std::int64_t end(std::int64_t list) const { return offsets[list + 1]; }
};

/// Steps of the serial order; see `TriangleView::in_order`.
struct Chunk {
  std::int32_t begin;
  std::int32_t end;
};

struct ChunkPlan {
  /// By block, in an order in which every block follows those that it waits for.
  std::vector<Chunk> chunks;
  Lists<std::int32_t> awaited;
};

/// Both read the pattern on the host.
ChunkPlan plan_chunks(const TriangleView& pattern, int threads);
std::int32_t count_levels(const TriangleView& pattern);

}  // namespace Seira::Impl
