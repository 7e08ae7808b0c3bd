// SPDX-License-Identifier: Apache-2.0

#include <Seira/ordered/impl/waiting_share.hpp>

#include <algorithm>
#include <bit>
#include <mutex>
#include <set>
#include <utility>

namespace Seira::Impl {
namespace {

struct TakenShares {
  /// Never destroyed, since an instance may be a static object.
  static TakenShares& get() {
    static auto* const shares = new TakenShares;
    return *shares;
  }

  std::mutex mutex;
  /// Each is a device and a place.
  std::set<std::pair<int, int>> places;
};

}  // namespace

WaitingShare::WaitingShare(int device) : m_device(device) {
  const std::lock_guard lock(TakenShares::get().mutex);
  while (!TakenShares::get().places.emplace(device, m_place).second) ++m_place;
}

WaitingShare::~WaitingShare() {
  const std::lock_guard lock(TakenShares::get().mutex);
  TakenShares::get().places.erase({m_device, m_place});
}

int WaitingShare::teams(int multiprocessors) const {
  const unsigned all = std::bit_floor(static_cast<unsigned>(multiprocessors));
  return static_cast<int>(std::max(1U, all >> std::min(m_place + 1, 31)));
}

}  // namespace Seira::Impl
