// SPDX-License-Identifier: Apache-2.0
#pragma once

// Vector clocks over instances and transfers.
//
// Host threads may order each other in ways that Seira cannot see, so they share one clock: each
// timeline's `completed`. What the host has seen complete precedes all that comes later, so clocks
// drop it, and so they do a timeline that nothing refers to any more.

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace Seira::Impl::Check {

/// The operations of one instance, or one transfer, counted from 1.
struct Timeline {
  enum Kind : std::uint8_t { Instance, Transfer, PlainMpi };

  /// Of the instance; a transfer has that of its communicator.
  std::string name;
  Kind kind = Instance;
  std::uint64_t issued = 0;
  std::uint64_t completed = 0;
};

class Clock {
 public:
  /// Whether the operation `epoch` of a timeline precedes this point.
  [[nodiscard]] bool follows(const std::shared_ptr<Timeline>& timeline, std::uint64_t epoch) const {
    return epoch <= timeline->completed || std::ranges::any_of(m_entries, [&](const Entry& entry) {
             return entry.is(timeline) && epoch <= entry.epoch;
           });
  }

  /// Moves past a new operation of the timeline.
  void tick(const std::shared_ptr<Timeline>& timeline) { raise({timeline, ++timeline->issued}); }

  void join(const Clock& other) {
    for (const Entry& entry : other.m_entries) raise(entry);
    prune();
  }

  /// The host has waited for this point.
  void complete() const {
    for (const Entry& entry : m_entries) {
      if (const auto timeline = entry.timeline.lock())
        timeline->completed = std::max(timeline->completed, entry.epoch);
    }
  }

  void prune() {
    std::erase_if(m_entries, [](const Entry& entry) {
      const auto timeline = entry.timeline.lock();
      return !timeline || entry.epoch <= timeline->completed;
    });
  }

  [[nodiscard]] std::size_t size() const noexcept { return m_entries.size(); }

 private:
  struct Entry {
    std::weak_ptr<Timeline> timeline;
    std::uint64_t epoch;

    [[nodiscard]] bool is(const std::weak_ptr<Timeline>& other) const {
      return !timeline.owner_before(other) && !other.owner_before(timeline);
    }
  };

  void raise(const Entry& to) {
    const auto own =
        std::ranges::find_if(m_entries, [&](const Entry& entry) { return entry.is(to.timeline); });
    if (own == m_entries.end()) {
      m_entries.push_back(to);
    } else {
      own->epoch = std::max(own->epoch, to.epoch);
    }
  }

  std::vector<Entry> m_entries;
};

}  // namespace Seira::Impl::Check
