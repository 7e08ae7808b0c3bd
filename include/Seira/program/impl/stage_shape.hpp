// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/ordered/impl/failure.hpp>
#include <Seira/ordered/impl/sizes.hpp>

#include <cstdint>

namespace Seira::Impl {

/// What all blocks of a stage have in common.
struct StageShape {
  ShortText label;
  int width = 0;  ///< -1 for a team stage that leaves it open
  ScratchSizes requested;

  // Set for a launch.
  int threads = 1;
  int place_shift = 0;                ///< from a thread's rank to its block's place in the task
  int pack = 1;                       ///< blocks in a GPU's task
  std::uint32_t scratch[2] = {0, 0};  ///< bytes a block
};

}  // namespace Seira::Impl
