// SPDX-License-Identifier: Apache-2.0
#pragma once

// How a failed launch tells the host why.

#include <Seira/backend/device.hpp>

#include <cstdint>
#include <string>
#include <string_view>

namespace Seira::Impl {

using Device::Word;

enum class Fault : std::uint8_t {
  NotEarlier,      ///< `other` is the awaited block
  MailboxOnly,     ///< a wait in a launch that promised none
  Unfilled,        ///< `other` is the producer, `detail` the slot
  BadSlot,         ///< `detail` is the slot, `other` the size of the mailbox
  ForeignMailbox,  ///< of another instance
  Aborted,         ///< `detail` is the code
  TimedOut,        ///< `other` is the awaited block
  Diverged,        ///< the team's threads did not all reach a wait
  Exception,       ///< on a host; the launching call rethrows it
  // The faults of programs, which name a stage or a loop.
  StageAborted,  ///< `detail` is the code
  BadCount,      ///< `detail` is the count
  TripLimit,     ///< `detail` is the limit
};

struct FaultDetails {
  Fault fault = Fault::Aborted;
  std::int64_t block = 0;
  std::int64_t other = 0;
  std::int64_t detail = 0;
};

/// The start of a label. It travels with each launch, so the host need not remember launches.
struct ShortText {
  static constexpr int words = 12;
  Word text[words] = {};

  static ShortText from(std::string_view full);
  [[nodiscard]] std::string str() const;
};

/// Memory that a kernel shares with the host. Launches of an instance do not overlap, so there is
/// one writer at a time. The host frees a record by zeroing its `launch`.
struct FailureBoard {
  struct Record {
    Word launch = 0;
    FaultDetails details;
    ShortText label;
    ShortText part;
  };
  static constexpr int capacity = 32;

  Record records[capacity];
  /// The latest launch that failed and found the board full.
  Word overflow = 0;

  KOKKOS_FORCEINLINE_FUNCTION void post(Word launch, const FaultDetails& details,
                                        const ShortText& label, const ShortText& part) {
    for (Record& record : records) {
      if (Device::load_acquire_system(&record.launch) != 0) continue;
      record.details = details;
      record.label = label;
      record.part = part;
      Device::store_release_system(&record.launch, launch);
      return;
    }
    Device::store_release_system(&overflow, launch);
  }
};

std::string describe(const FailureBoard::Record& record);

}  // namespace Seira::Impl
