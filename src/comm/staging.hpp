// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/pool.hpp>
#include <algorithm>
#include <mutex>
#include <vector>

namespace Seira::Impl {

/// The buffers of a communicator's latest transfers. The pool would hold them back until the
/// instance's later work is done, so a loop would take turns among several, each cold in the cache.
class Staging {
 public:
  struct Buffer {
    PooledMemory block;
    Place place;
    std::int64_t bytes = 0;
  };

  [[nodiscard]] Buffer take(Place place, std::int64_t bytes, const Call& call) {
    {
      const std::lock_guard lock(m_mutex);
      const auto fits = [&](const Buffer& each) {
        return each.place == place && each.bytes == bytes;
      };
      if (const auto spare = std::ranges::find_if(m_spare.rbegin(), m_spare.rend(), fits);
          spare != m_spare.rend()) {
        Buffer buffer = std::move(*spare);
        m_spare.erase(std::next(spare).base());
        return buffer;
      }
    }
    return {allocate_pooled(place, bytes, nullptr, call), place, bytes};
  }

  /// Nothing may be using the buffer.
  void give_back(Buffer buffer) {
    constexpr std::size_t most_buffers = 32;
    constexpr std::int64_t most_bytes = std::int64_t{32} << 20;
    if (buffer.bytes == 0 || buffer.bytes > most_bytes) return;
    const std::lock_guard lock(m_mutex);
    if (m_spare.size() == most_buffers) m_spare.erase(m_spare.begin());
    m_spare.push_back(std::move(buffer));
  }

  void clear() {
    const std::lock_guard lock(m_mutex);
    m_spare.clear();
  }

 private:
  std::mutex m_mutex;
  std::vector<Buffer> m_spare;
};

}  // namespace Seira::Impl
