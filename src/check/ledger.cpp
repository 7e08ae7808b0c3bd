// SPDX-License-Identifier: Apache-2.0
#include "ledger.hpp"

#include <utility>

namespace Seira::Impl::Check {
namespace {

/// Of one allocation. Past the first limit a later access stands in for an earlier one from another
/// place; past the second, the oldest is forgotten.
constexpr std::size_t many_records = 128;
constexpr std::size_t most_records = 1024;

std::string quoted_name(const std::string& text) { return '"' + text + '"'; }

std::string tell(const Record& record) {
  std::string text = record.access.writes ? "written" : record.inferred ? "captured" : "read";
  text += " by " + record.site.call;
  if (!record.site.label.empty()) text += " " + quoted_name(record.site.label);
  text += record.timeline ? " on instance " + quoted_name(record.timeline->name) : " on the host";
  return record.site.place.empty() ? text : text + " at " + record.site.place;
}

std::string remedy(const Record& earlier, const Record& later) {
  const std::string& first = earlier.timeline->name;
  if (earlier.timeline->transfer) {
    const bool queued = later.timeline && !later.timeline->transfer;
    return (queued ? later.timeline->name + ".wait(request)" : "request.wait()") +
           " between the two";
  }
  std::string fence = first + ".fence() between the two";
  if (!later.timeline) return fence;
  if (later.timeline->transfer)
    return "the option {.after = {" + first + ".record()}} on the transfer, or " + fence;
  return later.timeline->name + ".wait(" + first + ".record()) or " + fence;
}

}  // namespace

std::string Race::describe() const {
  const bool possible = earlier.inferred || later.inferred;
  return std::string(possible ? "Seira: possible race on " : "Seira: race on ") +
         (view.empty() ? "unlabelled memory" : "View " + quoted_name(view)) + "\n  first " +
         tell(earlier) + "\n  then " + tell(later) + "\n  to mend it: " + remedy(earlier, later) +
         (possible
              ? "\n  if they use different parts, declare those with Seira::reads and Seira::writes"
              : "");
}

std::string Race::identity() const {
  const auto name = [](const Site& site) {
    return site.call + '\n' + site.label + '\n' + site.place + '\n';
  };
  const std::string one = name(earlier.site);
  const std::string other = name(later.site);
  return std::min(one, other) + std::max(one, other) + view;
}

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

void Ledger::find_races(const Record& record, const Clock& clock, std::vector<Race>& races) {
  const Entry& entry = entry_at(record.access.region.first);
  for (const Record& earlier : entry.records) {
    if ((earlier.access.writes || record.access.writes) &&
        !clock.follows(earlier.timeline, earlier.epoch) &&
        earlier.access.region.intersects(record.access.region)) {
      races.push_back(
          {record.access.label.empty() ? entry.known.label : record.access.label, earlier, record});
    }
  }
}

// Whatever races with a record that is dropped here races with the new one too.
void Ledger::keep(Record record, const Clock& clock) {
  std::vector<Record>& records = entry_at(record.access.region.first).records;
  const bool crowded = records.size() > many_records;
  std::erase_if(records, [&](const Record& earlier) {
    if (earlier.epoch <= earlier.timeline->completed) return true;
    return (record.access.writes || !earlier.access.writes) &&
           earlier.inferred == record.inferred && earlier.access.region == record.access.region &&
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
