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
  /// A layer above numbers its own faults from here on, and describes them itself.
  FirstOfOthers,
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

struct FailureRecord {
  Word launch = 0;
  FaultDetails details;
  ShortText label;
  /// The part of the launch that failed, if the launch has parts.
  ShortText part;
  /// Makes the message, on the host.
  std::string (*describe)(const FailureRecord&) = nullptr;
};

/// Memory that a kernel shares with the host. Launches of an instance do not overlap, so there is
/// one writer at a time. The host frees a record by zeroing its `launch`.
struct FailureBoard {
  static constexpr int capacity = 32;

  FailureRecord records[capacity];
  /// The latest launch that failed and found the board full.
  Word overflow = 0;

  KOKKOS_FORCEINLINE_FUNCTION void post(Word launch, const FaultDetails& details,
                                        const ShortText& label, const ShortText& part,
                                        decltype(FailureRecord::describe) describe) {
    // Unrolled, this rare loop would set the register count of the whole kernel.
    SEIRA_NO_UNROLL
    for (FailureRecord& record : records) {
      if (Device::load_acquire_system(&record.launch) != 0) continue;
      record.details = details;
      record.label = label;
      record.part = part;
      record.describe = describe;
      Device::store_release_system(&record.launch, launch);
      return;
    }
    Device::store_release_system(&overflow, launch);
  }
};

/// What went wrong, for a fault of the ordered kernel's own.
std::string cause_of(const FaultDetails& details);
/// The whole message for a launch of `parallel_for`.
std::string describe_launch_failure(const FailureRecord& record);

}  // namespace Seira::Impl
