// SPDX-License-Identifier: Apache-2.0
#pragma once

// The layouts of a triangular solve and of a factorisation for a GPU, made on the device.
//
// Rows are sorted by level and packed into tiles, one to a block. Each thread holds up to four
// entries of one row in registers, and a row takes a power of two of neighbouring lanes. Narrow
// levels share a tile, as its steps: between them x stays in scratch, so that only the edges
// between tiles go through a mailbox. Steps within one subgroup need no team barrier either; a
// phase is a run of steps between two barriers. A row too long for a subgroup is split into partial
// sums, which are solved like rows of their own.

#include <Seira/sparse/impl/pattern.hpp>
#include <cstdint>

namespace Seira::Impl {

inline constexpr int tile_entries = 4;
/// A row's lanes stay within this many, so the layout suits subgroups of 32 and of 64.
inline constexpr int tile_row_lanes = 32;

/// The sources of entries that are not the matrix's.
inline constexpr std::int64_t source_zero = -1;
inline constexpr std::int64_t source_minus_one = -2;

/// Where a thread finds x for its entries: a mailbox slot, which is a thread of an earlier tile,
/// or else `~thread` in its own tile. The thread itself stands for no entry.
struct alignas(16) TileReferences {
  std::int32_t of[tile_entries];
};

/// What a thread does in its tile. These are no bit-fields, which nvcc takes apart byte by byte.
class TileRole {
 public:
  static constexpr int no_step = 2047;
  static constexpr int no_phase = 255;

  TileRole() = default;
  /// An idle thread of a tile whose last phase is given. A `flat` tile has one step.
  KOKKOS_FUNCTION TileRole(int last_phase, bool flat)
      : m_bits(no_step | no_phase << 11 | last_phase << 19 | (flat ? 1U << 31 : 0)) {}

  /// `head` is for the first lane of a row or partial sum.
  KOKKOS_FUNCTION void set_work(int step, int phase, int log2_lanes, bool head) {
    m_bits = m_bits >> 19 << 19 | step | phase << 11 | log2_lanes << 27 | (head ? 1U << 30 : 0);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int step() const { return field(0, 11); }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int phase() const { return field(11, 8); }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int last_phase() const { return field(19, 8); }
  /// Of the thread's row.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int lanes() const { return 1 << field(27, 3); }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool head() const { return field(30, 1) != 0; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool flat() const { return field(31, 1) != 0; }

 private:
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int field(int first, int count) const {
    return static_cast<int>(m_bits >> first & ((1U << count) - 1));
  }

  std::uint32_t m_bits = 0;
};

struct alignas(8) TileTask {
  TileRole role;
  std::int32_t row;  ///< for the first lane of a row, and otherwise -1
};

struct TileLimits {
  /// Of a tile; powers of two, up to 1024.
  int least_threads;
  int most_threads;
  int subgroup;
};

struct TilePlan {
  int threads = 0;
  std::int32_t tiles = 0;
  /// More resident teams than this would only add to the polling.
  std::int64_t useful_teams = 1;
  /// The longest chain of rows, and of rows and partial sums.
  std::int32_t levels = 0;
  std::int32_t node_levels = 0;
  /// By row, counted as `node_levels` is.
  Buffer<std::int32_t> level_of;
  /// By thread.
  Buffer<TileTask> tasks;
  Buffer<TileReferences> references;
  /// By entry of a thread.
  Buffer<std::int64_t> sources;
};

template <class Exec>
TilePlan plan_tiles(const Instance<Exec>& instance, const TriangleView& pattern,
                    const TileLimits& limits, const Call& call);

/// A thread of a factorisation has one entry. A segment is up to a subgroup's worth of a row.
struct alignas(8) FactorTask {
  std::int32_t row;  ///< -1 for an idle thread
  std::uint32_t segment : 28;
  std::uint32_t log2_lanes : 4;
};

/// Tasks in an order in which each needs only those of earlier subgroups, and of its own segment.
/// `lower` is the plan of the pattern's lower triangle. Their count is a multiple of `threads`.
template <class Exec>
Buffer<FactorTask> plan_factor(const Instance<Exec>& instance, const PatternView& pattern,
                               const TilePlan& lower, int subgroup, int threads, const Call& call);

}  // namespace Seira::Impl
