// SPDX-License-Identifier: Apache-2.0
#pragma once

// The layout of a triangular solve for a CPU.
//
// The rows, in serial order, are cut into strips, one to a block. A thread solves its strip level
// by level, in bands of a few levels. Before a band it waits for the bands of earlier strips that
// it reads, so neighbouring strips run side by side, each a little behind the last. Where threads
// cannot win, one block solves all strips.
//
// A long row is cut into segments where its level rises, so that most of it is summed before its
// last x is known; the sum so far waits in x. The segments of a level are sorted by length, which
// gives groups of one length, and spares the processor mispredicted branches.

#include <Seira/instance/instance.hpp>
#include <Seira/sparse/impl/pattern.hpp>

#include <cstdint>
#include <vector>

namespace Seira::Impl {

/// Segments that are solved one after another.
struct SegmentGroup {
  /// Each length below this has a loop of its own.
  static constexpr int mixed = 16;

  std::int32_t segments;
  /// The entries of each, or `mixed`.
  std::int16_t length;
  /// Whether they are the first and the last of their rows.
  bool starts;
  bool ends;
};

struct Band {
  std::int32_t groups = 0;
  std::int32_t waits = 0;
};

struct BandWait {
  std::int32_t strip;
  /// Among all bands of the plan.
  std::int32_t band;
};

struct Strip {
  /// Its places in the arrays of the plan.
  std::int64_t first_entry = 0;
  std::int64_t first_segment = 0;
  std::int32_t first_band = 0;
  std::vector<Band> bands;
  std::vector<SegmentGroup> groups;
  std::vector<BandWait> waits;
};

struct Segment {
  std::int32_t row;
  /// Among the row's entries in the triangle.
  std::int32_t first;
};

struct StripPlan {
  std::vector<Strip> strips;
  /// One block solves them all.
  bool alone = true;
  /// A strip waits for bands of at most so many strips before it, and for earlier ones as a whole.
  std::int32_t horizon = 0;
  std::int32_t bands = 0;
  std::int32_t levels = 0;
  /// By segment. A target is the user's number of the row.
  Buffer<Segment> segments;
  Buffer<std::int32_t> lengths;
  Buffer<std::int32_t> targets;
  /// By entry, as the user numbers them.
  Buffer<std::int32_t> columns;
};

template <class Exec>
StripPlan plan_strips(const Instance<Exec>& instance, const TriangleView& pattern,
                      const Call& call);

}  // namespace Seira::Impl
