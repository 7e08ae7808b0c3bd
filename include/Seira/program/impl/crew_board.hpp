// SPDX-License-Identifier: Apache-2.0
#pragma once

// What the teams of a crew share, and what each of them counts for itself.

#include <Seira/ordered/impl/protocol.hpp>

#include <cstddef>
#include <cstdint>

namespace Seira::Impl {

/// Every team of a crew has the same counts at the same point of the program.
struct CrewCounts {
  /// What the counter of arrivals holds once the last barrier is complete.
  Word arrivals = 0;
  /// What the ordered stages so far have taken.
  Word tickets = 0;
  std::uint32_t used_serials = 0;
  std::uint32_t announcements = 0;
  /// More than any team's progress in the stages so far.
  Word rounds = 0;

  /// 0 in a team that has started late and not yet found the others.
  int size = 0;
  /// The teams below this rank have worked since they last arrived at a barrier.
  int workers = 0;
  /// The teams below this rank are ordered after all work so far.
  int ordered = 0;

  /// Some teams of the launch have not joined yet.
  static constexpr unsigned open = 1;
  /// A stage has had more tasks than teams since the crew last looked for late ones.
  static constexpr unsigned crowded = 2;
  /// The next reduction uses the second half of the partial results.
  static constexpr unsigned second_half = 4;
  unsigned marks = 0;
};

struct CrewBoard {
  using Line = Control::Line;
  static constexpr unsigned ring_size = 256;
  static constexpr int flag_copies = 4;

  /// For the blocks of ordered stages.
  Line tickets;
  Line arrivals;
  /// The count of arrivals at the end of the last barrier that many teams came to.
  Line passed[flag_copies];
  /// The chief's announcements: a serial number above a value.
  Word ring[ring_size];

  // For teams that start late.
  Control::Turn* turn;
  /// The teams below this rank are there from the start.
  Word first_size;
  /// The loop at the start of whose trip the latest of them join.
  int loop;
  CrewCounts counts;
};

/// What the host tells a crew.
struct CrewSetup {
  CrewBoard* board = nullptr;
  /// By loop: its trip counter.
  std::int64_t* trips = nullptr;
  /// By team: its count of finished tasks.
  Control::Line* progress = nullptr;
  /// Two halves, which reductions use by turns. A team may still read one while others fill the
  /// next.
  char* partials = nullptr;
  std::size_t half_bytes = 0;
  /// The teams from this rank on are there only in case a count in a View is large.
  int reserve = 0;
  /// The tasks of all stages, each taken once.
  std::uint64_t tasks = 0;
};

}  // namespace Seira::Impl
