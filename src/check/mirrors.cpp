// SPDX-License-Identifier: Apache-2.0

// On a host a mirror is the View itself, and a copy between the two does nothing. The checker
// counts the copy that a GPU would make.

#include "checker.hpp"
#include "checksums.hpp"

namespace Seira::Impl::Check {

std::vector<Access> copy_through_mirror(const Access& view, MirrorCopy direction) {
  if (silence > 0 || view.region.empty()) return {};
  Checker& checker = Checker::get();
  const std::lock_guard lock(checker.mutex);
  if (Mirroring* const mirroring = checker.ledger.mirroring_at(view.region.first))
    mirroring->seen = true;
  const auto access = [&](bool writes, Side side, bool atomic = false) {
    return Access{view.region, writes, view.label, side, atomic, view.counted, view.record};
  };
  switch (direction) {
    case MirrorCopy::ToHost:
      // Two such copies may be into different mirrors, and if not, they write the same values.
      return {access(false, Side::Device), access(true, Side::Mirror, true)};
    case MirrorCopy::ToDevice:
      return {access(true, Side::Device), access(false, Side::Mirror)};
    default:
      return {access(true, Side::Both)};
  }
}

// Kokkos keeps no flags for such a DualView, so the checker goes by what it has seen: the device's
// side is the newer one after an operation has written it, and the host's after any other change.
std::optional<MirrorCopy> sync_on_a_gpu(const Region& dual, MirrorCopy wanted) {
  Checker& checker = Checker::get();
  const std::lock_guard lock(checker.mutex);
  const Mirroring* const mirroring = checker.ledger.mirroring_at(dual.first);
  if (mirroring == nullptr || checker.mode == Mode::Off) return std::nullopt;
  if (mirroring->device_is_newer)
    return wanted != MirrorCopy::ToDevice ? std::optional(MirrorCopy::ToHost) : std::nullopt;
  if (wanted == MirrorCopy::ToHost) return std::nullopt;
  const Watch all(checker.ledger.find(dual.first)->whole(), 0, checker.most_bytes);
  return mirroring->sum_in_step != all.sum() ? std::optional(MirrorCopy::ToDevice) : std::nullopt;
}

void synced(const Region& dual) {
  Checker& checker = Checker::get();
  const std::lock_guard lock(checker.mutex);
  const Known* const known = checker.ledger.find(dual.first);
  if (known == nullptr || known->space != "Host" || checker.mode == Mode::Off) return;
  Mirroring& mirroring = *checker.ledger.mirroring_at(dual.first);
  mirroring.seen = true;
  mirroring.device_is_newer = false;
  mirroring.sum_in_step = Watch(known->whole(), 0, checker.most_bytes).sum();
}

}  // namespace Seira::Impl::Check
