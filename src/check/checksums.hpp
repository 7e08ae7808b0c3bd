// SPDX-License-Identifier: Apache-2.0
#pragma once

// Tells whether a kernel has changed some memory, at a cost that has a bound.

#include <Seira/instance/impl/queue.hpp>
#include <Seira/instance/impl/region.hpp>
#include <span>

namespace Seira::Impl::Check {

/// Memory in pieces of at most a cache line. If there are too many, only a sample of them is read:
/// the first ones, the last ones, and some that are spread over the rest.
class Watch {
 public:
  Watch() = default;
  /// It leaves out the first `skipped` bytes, and reads at most `most_bytes`.
  Watch(const Region& region, std::int64_t skipped, std::int64_t most_bytes);

  /// The share of the checksum of the pieces `first`, `first + step` and so on.
  [[nodiscard]] KOKKOS_FUNCTION std::uint64_t sum(std::int64_t first = 0,
                                                  std::int64_t step = 1) const;

 private:
  static constexpr std::int64_t piece_bytes = 64;

  [[nodiscard]] KOKKOS_FUNCTION std::int64_t sampled_piece(std::int64_t sample) const;

  /// Its first axis is a run of adjacent bytes.
  Region m_region;
  int m_axes = 1;
  std::int64_t m_skipped = 0;
  std::int64_t m_pieces_per_run = 1;
  std::int64_t m_pieces = 0;
  std::int64_t m_samples = 0;
};

/// Adds the checksum of each to `sums`, after the work on a GPU queue.
void enqueue_checksums(Queue& queue, std::span<const Watch> watches, std::uint64_t* sums);

}  // namespace Seira::Impl::Check
