// SPDX-License-Identifier: Apache-2.0
#pragma once

// Finds the Views and pointers that a functor holds, and what its kernel has done with them.

#include <Seira/instance/impl/check_hooks.hpp>
#include <span>
#include <vector>

#include "checksums.hpp"
#include "subviews.hpp"

namespace Seira::Impl::Check {

struct Capture {
  Known allocation;
  /// The parts of the allocation that it may stand for. There is at least one.
  std::vector<Reading> readings;
  bool atomic = false;

  /// Appends one for each reading without its first element, which they share, and one for that.
  void list_watches(std::int64_t most_bytes, std::vector<Watch>& watches) const;
  [[nodiscard]] std::size_t watch_count() const { return readings.size() + 1; }

  /// A write of the likeliest readings that have changed, or else a read of the likeliest of all.
  /// Each of `changes` is not zero if that watch has changed.
  [[nodiscard]] std::vector<Access> accesses(std::span<const std::uint64_t> changes) const;
};

/// Appends those that the closure holds and that the queue's kernels can reach, each once.
void find_captures(const Ledger& ledger, const Uses::Closure& closure, bool on_gpu,
                   std::vector<Capture>& captures);

}  // namespace Seira::Impl::Check
