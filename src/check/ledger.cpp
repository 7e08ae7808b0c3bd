// SPDX-License-Identifier: Apache-2.0
#include "ledger.hpp"

#include <utility>

namespace Seira::Impl::Check {
namespace {

/// Of one allocation. Past the first limit a later access stands in for an earlier one from another
/// place; past the second, the oldest is forgotten.
constexpr std::size_t many_records = 128;
constexpr std::size_t most_records = 1024;

bool has_side(const Access& access, Side side) {
  return (static_cast<int>(access.side) & static_cast<int>(side)) != 0;
}

bool conflict(const Access& one, const Access& other) {
  return (one.writes || other.writes) && !(one.atomic && other.atomic) && has_side(one, other.side);
}

/// Whether all that conflicts with `earlier` conflicts with `later` too.
bool covers(const Access& later, const Access& earlier) {
  return (later.writes || !earlier.writes) && (!later.atomic || earlier.atomic) &&
         (later.side == earlier.side || later.side == Side::Both) && later.region == earlier.region;
}

bool breaks(const Record& record, const Record& promise) {
  return record.timeline && record.timeline->kind == Timeline::Instance &&
         record.timeline != promise.timeline;
}

}  // namespace

void Ledger::add(Known allocation) {
  allocation.serial = ++m_serial;
  const std::uintptr_t first = allocation.first;
  m_allocations.insert_or_assign(first, Entry{std::move(allocation)});
}

void Ledger::remove(std::uintptr_t first) { m_allocations.erase(first); }

const Known* Ledger::find(std::uintptr_t address) const {
  const auto after = m_allocations.upper_bound(address);
  if (after == m_allocations.begin()) return nullptr;
  const Known& known = std::prev(after)->second.known;
  return address - known.first < known.bytes ? &known : nullptr;
}

Ledger::Entry& Ledger::entry_at(std::uintptr_t address) {
  const Known* const known = find(address);
  return known != nullptr ? m_allocations.at(known->first) : m_elsewhere;
}

Mirroring* Ledger::mirroring_at(std::uintptr_t address) {
  return find(address) != nullptr ? &entry_at(address).mirroring : nullptr;
}

void Ledger::learn_shape(const Access& access) {
  // Kokkos may round the size of an allocation up to a whole word.
  constexpr std::int64_t slack = 8;
  const auto entry = m_allocations.find(access.region.first);
  if (entry == m_allocations.end() || !access.counted) return;
  Known& known = entry->second.known;
  const auto bytes = [](const Region& region) {
    std::int64_t product = 1;
    for (const Region::Axis& axis : region.axes) product *= axis.count;
    return product;
  };
  const bool has_axes = known.shape && known.shape->axes[1] != Region::Axis();
  if (has_axes ? bytes(access.region) <= bytes(*known.shape)
               : std::cmp_less_equal(bytes(access.region) + slack, known.bytes)) {
    return;
  }
  known.shape = access.region;
  known.record = access.record;
}

void Ledger::find_races(const Record& record, const Clock& clock, std::vector<Race>& races) {
  const Entry& entry = entry_at(record.access.region.first);
  if (entry.promise && breaks(record, *entry.promise))
    races.push_back({entry.known.label, *entry.promise, record, true});
  for (const Record& earlier : entry.records) {
    if (conflict(earlier.access, record.access) &&
        !clock.follows(earlier.timeline, earlier.epoch) &&
        earlier.access.region.intersects(record.access.region)) {
      races.push_back(
          {record.access.label.empty() ? entry.known.label : record.access.label, earlier, record});
    }
  }
}

void Ledger::promise_local(std::uintptr_t address, Record promise, std::vector<Race>& races) {
  if (find(address) == nullptr) return;
  Entry& entry = entry_at(address);
  for (const Record& earlier : entry.records) {
    if (breaks(earlier, promise) && earlier.epoch > earlier.timeline->completed)
      races.push_back({entry.known.label, promise, earlier, true});
  }
  entry.promise = std::move(promise);
}

void Ledger::follow_mirror(Entry& entry, Record& record) {
  Mirroring& mirroring = entry.mirroring;
  Access& access = record.access;
  if (record.timeline->kind == Timeline::PlainMpi) {
    // MPI goes on beside the kernels even on a host, where the two sides are one.
    access.side = Side::Both;
    return;
  }
  if (!access.writes) return;
  mirroring.device_is_newer = access.side == Side::Device || access.side == Side::Both;
  if (access.side != Side::Mirror) mirroring.uploaded = access.side == Side::DeviceInCopy;
  if (access.side == Side::Both) {
    mirroring.checksum.reset();
  } else if (mirroring.seen) {
    m_written_mirrors.insert(entry.known.first);
  }
}

// Whatever races with a record that is dropped here races with the new one too.
void Ledger::keep(Record record, const Clock& clock) {
  Entry& entry = entry_at(record.access.region.first);
  follow_mirror(entry, record);
  std::vector<Record>& records = entry.records;
  const bool crowded = records.size() > many_records;
  std::erase_if(records, [&](const Record& earlier) {
    if (earlier.epoch <= earlier.timeline->completed) return true;
    return covers(record.access, earlier.access) && earlier.inferred == record.inferred &&
           (crowded || earlier.site == record.site) &&
           clock.follows(earlier.timeline, earlier.epoch);
  });
  if (records.size() == most_records) records.erase(records.begin());
  records.push_back(std::move(record));
}

std::size_t Ledger::records() const {
  std::size_t count = m_elsewhere.records.size();
  for (const auto& [first, entry] : m_allocations) count += entry.records.size();
  return count;
}

}  // namespace Seira::Impl::Check
