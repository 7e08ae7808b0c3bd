// SPDX-License-Identifier: Apache-2.0

#include <Seira/impl/call.hpp>
#include <Seira/ordered/impl/failure.hpp>

#include <array>
#include <cstring>

namespace Seira::Impl {

ShortText ShortText::from(std::string_view full) {
  ShortText result;
  auto* const chars = reinterpret_cast<char*>(result.text);
  constexpr std::string_view ellipsis = "...";
  full.copy(chars, sizeof(result.text));
  if (full.size() > sizeof(result.text)) {
    ellipsis.copy(chars + sizeof(result.text) - ellipsis.size(), ellipsis.size());
  }
  return result;
}

std::string ShortText::str() const {
  std::array<char, sizeof(text) + 1> chars{};
  std::memcpy(chars.data(), text, sizeof(text));
  return chars.data();
}

std::string cause_of(const FaultDetails& details) {
  const std::string block = "block " + std::to_string(details.block);
  const std::string other = std::to_string(details.other);
  const std::string detail = std::to_string(details.detail);
  switch (details.fault) {
    case Fault::NotEarlier:
      return block + " waited on block " + other + ", which is not an earlier block";
    case Fault::MailboxOnly:
      return block + " called a wait, but the policy is set to mailboxes only";
    case Fault::Unfilled:
      return block + " asked for mailbox slot " + detail + ", which block " + other +
             " left unfilled or another block has filled again";
    case Fault::BadSlot:
      return block + " used slot " + detail + " of a mailbox of " + other + " slots";
    case Fault::ForeignMailbox:
      return block +
             " used a mailbox that was not made on this instance, or in a launch of more than "
             "2^32 - 2 blocks";
    case Fault::Aborted:
      return block + " aborted with code " + detail;
    case Fault::TimedOut:
      if (details.other == details.block) return block + " timed out in poll";
      return block + " timed out waiting on block " + other;
    case Fault::Diverged:
      return "some threads of " + block + " returned while others went on to a wait";
    case Fault::Exception:
    case Fault::FirstOfOthers:
      break;
  }
  return block + " threw an exception";
}

std::string describe_launch_failure(const FailureRecord& record) {
  return Call{"parallel_for", record.label.str()}.describe(cause_of(record.details));
}

}  // namespace Seira::Impl
