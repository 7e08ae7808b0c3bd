// SPDX-License-Identifier: Apache-2.0

// The accesses of the host, and of the libraries that it calls.

#include <Seira/instance/impl/registry.hpp>

#include "checker.hpp"

namespace Seira::Impl {
namespace Check {
namespace {

/// Where an allocation has a mirror, the host uses that one. What it writes there cannot disturb a
/// kernel that only reads the device's side, but on a host it does replace what a kernel writes.
/// MPI may be given either side, and is taken to fill the mirror only of a View that is filled from
/// it.
void add_host_records(Ledger& ledger, Access access, bool by_mpi, bool exact, const Site& site,
                      std::vector<Record>& records) {
  const Mirroring* const mirroring = ledger.mirroring_at(access.region.first);
  if (access.writes && mirroring != nullptr && (by_mpi ? mirroring->uploaded : mirroring->seen)) {
    Record& device = records.emplace_back(Record{access, !exact, site});
    device.access.writes = false;
    device.access.side = Side::Device;
    access.side = Side::Mirror;
  } else {
    access.side = access.writes || by_mpi ? Side::Both : Side::MirrorAndValues;
  }
  records.push_back({std::move(access), !exact, site});
}

}  // namespace

std::shared_ptr<const Point> host_call(const char* name, const std::string& place,
                                       const std::vector<Access>& accesses, bool exact,
                                       bool lasts) {
  Checker& checker = Checker::get();
  const std::lock_guard lock(checker.mutex);
  std::vector<Record> records;
  for (const Access& access : accesses) {
    // Nothing would tell of the release of other memory, so an access to it could last for ever.
    if (!lasts || checker.ledger.find(access.region.first) != nullptr)
      add_host_records(checker.ledger, access, true, exact, {name, "", place}, records);
  }
  Point end;
  checker.admit(std::move(records),
                lasts ? std::make_shared<Timeline>(Timeline{name, Timeline::PlainMpi}) : nullptr,
                end.clock);
  return std::make_shared<const Point>(std::move(end));
}

}  // namespace Check

void check_host_access(const Access& access, const Label& label) {
  const Call call{"host_access", label};
  start(call);
  check_callable(nullptr, call);
  Check::Checker& checker = Check::Checker::get();
  const std::lock_guard lock(checker.mutex);
  std::vector<Check::Record> records;
  Check::add_host_records(checker.ledger, access, false, true, Check::site_of(call), records);
  Check::Clock host;
  checker.admit(std::move(records), nullptr, host);
}

}  // namespace Seira::Impl
