// SPDX-License-Identifier: Apache-2.0
#pragma once

// The order in which a CPU thread solves the rows of a chunk.
//
// In serial order a row often needs the one just before it, and its length is a branch that the
// processor mispredicts. So neighbouring rows are sorted by their level among themselves, and then
// by length, wherever that gives groups of short rows of one length. A row's entries keep their
// order.

#include <Seira/sparse/impl/chunk_plan.hpp>

#include <cstdint>
#include <vector>

namespace Seira::Impl {

/// Rows that are solved one after another.
struct RowGroup {
  /// Each length below this has a loop of its own.
  static constexpr std::int32_t mixed = 16;

  std::int32_t rows;
  /// The entries of each row, or `mixed`.
  std::int32_t length;
};

struct RowOrder {
  struct Start {
    std::int64_t group;
    std::int64_t entry;
  };

  /// By chunk. A chunk keeps its steps.
  std::vector<Start> starts;
  std::vector<RowGroup> groups;
  /// By step.
  std::vector<std::int32_t> rows;
  /// By entry, as in a `Pattern`.
  std::vector<std::int32_t> columns;
  std::vector<std::int64_t> sources;
};

/// Reads the pattern on the host.
RowOrder order_rows(const TriangleView& pattern, const std::vector<Chunk>& chunks);

}  // namespace Seira::Impl
