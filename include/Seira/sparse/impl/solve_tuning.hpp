// SPDX-License-Identifier: Apache-2.0
#pragma once

// The settings of triangular solves. They affect speed, and the order in which rounding errors add
// up.

#include <cstddef>
#include <cstdint>

namespace Seira::Impl {

/// Of a GPU's tile. Wider scalars need more registers.
template <class Scalar>
inline constexpr int most_tile_threads = sizeof(Scalar) > sizeof(double) ? 512 : 1024;

/// A launch takes this many right-hand sides at most, and fewer if their mailbox would be larger.
inline constexpr std::int64_t columns_a_launch = 64;
inline constexpr std::int64_t mailbox_slots_a_launch = 1 << 25;
/// A solver keeps its mailboxes for this many of the instances that it has last been used on.
inline constexpr std::size_t kept_mailboxes = 4;

/// From this mean length on, a CPU sums a row's terms in pairs. That halves the chain of dependent
/// sums that bounds a long row, but costs a short one a branch.
inline constexpr std::int64_t paired_row_length = 8;

}  // namespace Seira::Impl
