// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "ordered/support.hpp"

namespace Seira::Test {

enum class Mistake : std::uint8_t {
  WaitOnLater,
  WaitOnSelf,
  WaitOnNegative,
  WaitAllBeyond,
  GetFromLater,
  LeaveUnfilled,
  BadSlot,
  Abort,
  FirstReturns,
  LastReturns,
  Dawdle,
};

/// A chain in which block 7 makes a mistake, with barriers that only some threads then reach.
template <class Exec>
struct Faulty {
  Mistake mistake;
  Mailbox<int> box;

  KOKKOS_FUNCTION void operator()(const OrderedMember<Exec>& block) const {
    const std::int64_t i = block.index();
    if (i == 7 && !err(block)) return;
    if (i > 0 && !block.wait(i - 1)) return;
    int value = 0;
    if (i == 8 && block.team_rank() == 0 && !box.get(block, 0, 7, value)) return;
    if (!block.all(true)) return;
    if (i == 7 && mistake != Mistake::LeaveUnfilled && block.team_rank() == 0) box.put(block, 0, 1);
  }

  /// Whether the thread goes on.
  [[nodiscard]] KOKKOS_FUNCTION bool err(const OrderedMember<Exec>& block) const {
    const bool last = block.team_rank() == block.team_size() - 1;
    int value = 0;
    switch (mistake) {
      case Mistake::WaitOnLater:
        return block.wait(9);
      case Mistake::WaitOnSelf:
        return block.wait(7);
      case Mistake::WaitOnNegative:
        return block.wait(-1);
      case Mistake::WaitAllBeyond:
        return block.wait_all_before(8);
      case Mistake::GetFromLater:
        return !last || box.get(block, 0, 8, value);
      case Mistake::BadSlot:
        box.put(block, 1, 1);
        return true;
      case Mistake::Abort:
        if (last) block.abort(42);
        return !last;
      case Mistake::LastReturns:
        return !last;
      case Mistake::FirstReturns:
        return block.team_rank() >= Subgroup<Exec>::size;
      case Mistake::Dawdle:
        dawdle(500'000);
        return true;
      case Mistake::LeaveUnfilled:
        break;
    }
    return true;
  }
};

/// So many blocks that the launch ends only if a failure skips those not yet drawn.
template <class Exec>
OrderedPolicy<Exec> endless(int team_size = 1) {
  return OrderedPolicy<Exec>(4'000'000'000, team_size);
}

}  // namespace Seira::Test
