// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/ordered/mailbox.hpp>
#include <Seira/sparse/impl/operands.hpp>
#include <Seira/sparse/impl/strip_plan.hpp>
#include <atomic>

namespace Seira::Impl {

/// Calls `start(strip)` and then `take(group)` in order for a block's strips, each group once all
/// that it reads is there. `block` may be null for a plan that runs alone.
template <class Exec, class Start, class Take>
void walk_strips(const StripPlan& plan, const OrderedMember<Exec>* block,
                 const Mailbox<bool>& mailbox, const Turn& turn, const Start& start,
                 const Take& take) {
  const auto count = static_cast<std::int32_t>(plan.strips.size());
  const std::int64_t first_slot = std::int64_t{turn.column} * plan.bands;
  if (!plan.alone && turn.piece > plan.horizon &&
      !block->wait_all_before(turn.block_of(turn.piece - plan.horizon - 1) + 1)) {
    return;
  }
  for (std::int32_t index = turn.piece; index < (plan.alone ? count : turn.piece + 1); ++index) {
    const Strip& strip = plan.strips[index];
    start(strip);
    auto group = strip.groups.begin();
    auto wait = strip.waits.begin();
    std::int64_t slot = first_slot + strip.first_band;
    for (const Band& band : strip.bands) {
      for (const auto end = wait + band.waits; wait != end; ++wait) {
        bool solved = false;
        if (!mailbox.get(*block, first_slot + wait->band, turn.block_of(wait->strip), solved))
          return;
      }
      // A mailbox orders its own values alone, so the fences make it order x.
      std::atomic_thread_fence(std::memory_order_acquire);
      for (const auto end = group + band.groups; group != end; ++group) take(*group);
      std::atomic_thread_fence(std::memory_order_release);
      if (!plan.alone) mailbox.put(*block, slot++, true);
    }
  }
}

}  // namespace Seira::Impl
