// SPDX-License-Identifier: Apache-2.0

// On a host a mirror is the View itself, and a copy between the two does nothing. The checker
// counts the copy that a GPU would make.

#include "checker.hpp"
#include "checksums.hpp"

namespace Seira::Impl::Check {
namespace {

std::uint64_t checksum_at(const Checker& checker, std::uintptr_t address) {
  return Watch(checker.ledger.find(address)->whole(), 0, checker.most_bytes).sum();
}

/// Whether its values are not those that the last operation left, so that the host has written it.
bool host_has_written(const Checker& checker, const Mirroring& mirroring, std::uintptr_t address) {
  return mirroring.checksum != checksum_at(checker, address);
}

/// Null where the checker does not follow the two sides.
Mirroring* mirroring_of(Checker& checker, const Region& view) {
  if (checker.mode == Mode::Off || view.empty()) return nullptr;
  const Known* const known = checker.ledger.find(view.first);
  return known != nullptr && known->space == "Host" ? checker.ledger.mirroring_at(view.first)
                                                    : nullptr;
}

std::vector<Access> accesses_of_copy(const Access& view, MirrorCopy direction, bool guessed) {
  const auto access = [&](bool writes, Side side, bool atomic = false) {
    return Access{view.region, writes,       view.label,  side,
                  atomic,      view.counted, view.record, guessed};
  };
  switch (direction) {
    case MirrorCopy::ToHost:
      // Two such copies may be into different mirrors, and if not, they write the same values.
      return {access(false, Side::DeviceInCopy), access(true, Side::Mirror, true)};
    case MirrorCopy::ToDevice:
      return {access(true, Side::DeviceInCopy), access(false, Side::Mirror)};
    default:
      return {access(true, Side::Both)};
  }
}

}  // namespace

void Checker::refresh_mirrors() {
  for (const std::uintptr_t address : ledger.take_written_mirrors()) {
    if (Mirroring* const mirroring = mirroring_of(*this, {address, {{1, 1}}}))
      mirroring->checksum = checksum_at(*this, address);
  }
}

void mirrored(const Region& view, bool in_step) {
  Checker& checker = Checker::get();
  const std::lock_guard lock(checker.mutex);
  Mirroring* const mirroring = mirroring_of(checker, view);
  if (mirroring == nullptr) return;
  if (!std::exchange(mirroring->seen, true) || in_step)
    mirroring->checksum = checksum_at(checker, view.first);
  if (in_step) mirroring->device_is_newer = false;
}

std::vector<Access> copy_through_mirror(const Access& view, MirrorCopy direction) {
  if (silence > 0) return {};
  Checker& checker = Checker::get();
  const std::lock_guard lock(checker.mutex);
  const bool guessed = direction == MirrorCopy::Unknown;
  if (Mirroring* const mirroring = mirroring_of(checker, view.region)) {
    if (guessed && mirroring->checksum)
      direction = host_has_written(checker, *mirroring, view.region.first) ? MirrorCopy::ToDevice
                                                                           : MirrorCopy::ToHost;
    mirroring->seen = true;
  }
  return accesses_of_copy(view, direction, guessed);
}

// Kokkos keeps no flags for such a DualView, so the checker goes by what it has seen.
std::vector<Access> sync_through_mirror(const Access& dual, MirrorCopy direction) {
  if (silence > 0) return {};
  Checker& checker = Checker::get();
  const std::lock_guard lock(checker.mutex);
  Mirroring* const mirroring = mirroring_of(checker, dual.region);
  if (mirroring == nullptr) return {};
  // Of one that it meets for the first time, it knows only whether an operation has written it.
  const bool new_to_it = !std::exchange(mirroring->seen, true);
  if (new_to_it && mirroring->device_is_newer)
    mirroring->checksum = checksum_at(checker, dual.region.first);
  if (direction != MirrorCopy::ToHost && host_has_written(checker, *mirroring, dual.region.first))
    return accesses_of_copy(dual, MirrorCopy::ToDevice, true);
  if (direction != MirrorCopy::ToDevice && mirroring->device_is_newer)
    return accesses_of_copy(dual, MirrorCopy::ToHost, true);
  return {};
}

}  // namespace Seira::Impl::Check
