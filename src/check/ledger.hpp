// SPDX-License-Identifier: Apache-2.0
#pragma once

// The accesses that may still be running, by allocation.

#include <Seira/instance/access.hpp>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "clock.hpp"

namespace Seira::Impl::Check {

/// A call, as a report names it.
struct Site {
  std::string call;
  std::string label;
  std::string place;

  friend bool operator==(const Site&, const Site&) = default;
};

struct Record {
  Access access;
  /// Found in a closure, or for some other reason perhaps more than what is really touched.
  bool inferred = false;
  Site site;
  /// Null for the host.
  std::shared_ptr<Timeline> timeline = {};
  std::uint64_t epoch = 0;
};

struct Race {
  std::string view;
  Record earlier;
  Record later;
  /// No race as such: `earlier` promised the View to its instance, and `later` is another's use.
  bool breaks_promise = false;

  [[nodiscard]] bool inferred() const { return earlier.inferred || later.inferred; }
  [[nodiscard]] bool guessed() const { return earlier.access.guessed || later.access.guessed; }
  [[nodiscard]] bool definite() const { return !inferred() && !guessed(); }
};

/// Memory of one View.
struct Known {
  std::uintptr_t first = 0;
  std::size_t bytes = 0;
  /// Tells it from a later allocation at the same address.
  std::uint64_t serial = 0;
  std::string label;
  std::string space;
  /// Of the View that it was made for, once a call has named that View.
  std::optional<Region> shape = {};
  /// As in `Access`.
  std::uintptr_t record = 0;

  [[nodiscard]] Region whole() const { return {first, {{static_cast<std::int64_t>(bytes), 1}}}; }
};

/// Of an allocation that would be two on a GPU: a View, and its mirror.
struct Mirroring {
  /// Whether it is known to be one.
  bool seen = false;
  /// Whether its last write on the device was a copy from the mirror.
  bool uploaded = false;
  /// Whether an operation has written it since the two were last in step.
  bool device_is_newer = false;
  /// As the last operation left it. There is none after a write that may have been the host's.
  std::optional<std::uint64_t> checksum = {};
};

class Ledger {
 public:
  void add(Known allocation);
  void remove(std::uintptr_t first);
  void forget_allocations() { m_allocations.clear(); }
  [[nodiscard]] const Known* find(std::uintptr_t address) const;

  /// Null outside known allocations.
  [[nodiscard]] Mirroring* mirroring_at(std::uintptr_t address);
  /// An address in each mirrored allocation whose checksum is out of date.
  [[nodiscard]] std::set<std::uintptr_t> take_written_mirrors() {
    return std::exchange(m_written_mirrors, {});
  }
  /// Takes an access's shape as its allocation's, if it covers that.
  void learn_shape(const Access& access);

  /// Appends the earlier accesses that conflict with this one and that `clock` does not follow.
  void find_races(const Record& record, const Clock& clock, std::vector<Race>& races);
  /// Keeps a promise of the allocation at `address` to the timeline of `promise`, and appends the
  /// unfinished accesses that have already broken it.
  void promise_local(std::uintptr_t address, Record promise, std::vector<Race>& races);
  void keep(Record record, const Clock& clock);

  [[nodiscard]] std::size_t records() const;

 private:
  struct Entry {
    Known known;
    std::vector<Record> records = {};
    Mirroring mirroring = {};
    std::optional<Record> promise = {};
  };

  [[nodiscard]] Entry& entry_at(std::uintptr_t address);

  void follow_mirror(Entry& entry, Record& record);

  std::set<std::uintptr_t> m_written_mirrors;
  std::map<std::uintptr_t, Entry> m_allocations;
  /// For declared memory that is no known View's.
  Entry m_elsewhere;
  std::uint64_t m_serial = 0;
};

}  // namespace Seira::Impl::Check
