// SPDX-License-Identifier: Apache-2.0
#pragma once

// Finds the allocations that a kernel has captured, and which of them it changes.

#include <Seira/instance/impl/buffer.hpp>
#include <span>
#include <vector>

#include "ledger.hpp"

namespace Seira::Impl::Check {

/// Appends those that the closure points into and that the queue's kernels can reach, each once.
void find_captures(const Ledger& ledger, std::span<const std::byte> closure, bool on_gpu,
                   std::vector<Known>& captures);

/// A checksum of the contents, read on the calling thread.
std::uint64_t checksum(const Known& allocation);

/// Leaves a checksum of each in `sums`, which are zero, after the work on a GPU queue.
void enqueue_checksums(Queue& queue, std::span<const Known> allocations, std::uint64_t* sums);

}  // namespace Seira::Impl::Check
