// SPDX-License-Identifier: Apache-2.0
#pragma once

// Reads the shape of a View from a functor's bytes, where its type is not known.
//
// The bytes are tried as a View of each rank and layout. A reading stands if it describes a part of
// the allocation, with the allocation's own strides if those are known.

#include <span>
#include <vector>

#include "ledger.hpp"

namespace Seira::Impl::Check {

struct Reading {
  Region region;
  /// The size of the View that it was read as. A longer reading rests on more words that fit, so it
  /// is the likelier one.
  std::size_t view_bytes = 0;
};

/// For the View that begins at `words`, with its record. The likeliest come first, and there are
/// none if the words are not those of a View of the allocation.
std::vector<Reading> read_subview(const Known& allocation, std::span<const std::uintptr_t> words);

}  // namespace Seira::Impl::Check
