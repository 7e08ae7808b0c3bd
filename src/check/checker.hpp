// SPDX-License-Identifier: Apache-2.0
#pragma once

// The state of the checker and the trace, of which a process has one.

#include <Seira/instance/impl/check_hooks.hpp>
#include <mutex>

#include "ledger.hpp"
#include "reports.hpp"
#include "trace.hpp"

namespace Seira::Impl::Check {

struct Point {
  Clock clock;
  /// In the trace; row 0 is none.
  Trace::Spot spot;
};

/// An instance, as if it were asynchronous.
struct Track {
  /// The accesses that may still be running own it, so that it goes when they do.
  std::weak_ptr<Timeline> timeline;
  Clock clock;
  std::string name;
  int row = 0;
  std::uint32_t tools_id = 0;
  bool asynchronous = false;
  bool named = false;
};

enum class Mode : std::uint8_t { Off, Report, Throw };

/// Members need `mutex`.
struct Checker {
  /// Never destroyed, so that static Views can be dropped at any time.
  static Checker& get();

  /// Null for Seira's own queues.
  Track* track_of(Queue& queue);
  /// Gives a queue a track of its own. The old one stays for as long as it has work.
  Track& new_track(Queue& queue, std::string name);
  int row_of(Track& track);

  /// Prints the first of each group, or throws.
  void report(const std::vector<Race>& races);
  /// Checks the accesses of one operation, and keeps them unless it throws.
  void admit(std::vector<Record> records, const std::shared_ptr<Timeline>& timeline, Clock& clock);
  /// The same as the next operation of a track.
  void admit(std::vector<Record> records, Track& track);

  /// Takes new checksums of the mirrored allocations that operations have written.
  void refresh_mirrors();

  /// Once Kokkos no longer tells of releases, its Views cannot be trusted to be there.
  void verify_callbacks();

  std::recursive_mutex mutex;
  Mode mode = Mode::Off;
  /// How much of one View a checksum reads.
  std::int64_t most_bytes = 4 << 20;
  Ledger ledger;
  Reports reports;
  Trace trace;
  std::vector<std::shared_ptr<Track>> tracks;

 private:
  bool m_displaced = false;
};

Site site_of(const Call& call);
std::vector<Record> exact_records(std::vector<Access> accesses, const Site& site);

/// How many operations or waits the calling thread is inside of that speak for what they call.
extern thread_local int silence;

}  // namespace Seira::Impl::Check
