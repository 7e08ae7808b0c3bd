// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <limits>

#include "instance/support.hpp"

namespace Seira::Test {

inline constexpr std::size_t mebibyte = std::size_t{1} << 20;

template <class Exec>
auto bytes(const Instance<Exec>& instance, std::size_t count) {
  return make_view<char*>(instance, Kokkos::WithoutInitializing, "bytes", count);
}

/// The pool of `Exec`'s memory, which begins empty and gets its settings back at the end.
template <class Exec>
class TestPool {
 public:
  using Space = typename Exec::memory_space;

  TestPool() {
    fence();
    trim_pool<Space>();
    m_first = pool_stats<Space>();
    m_first_waits = Impl::pool_counts(place()).waits;
  }
  TestPool(const TestPool&) = delete;
  TestPool& operator=(const TestPool&) = delete;
  ~TestPool() {
    set_pool_cap<Space>(m_first.cap_bytes);
    set_pool_timeout<Space>(std::chrono::seconds(10));
    Impl::set_pool_limit(place(), std::numeric_limits<std::size_t>::max());
  }

  /// These count from the beginning.
  [[nodiscard]] std::size_t reserved() const { return above_first(&PoolStats::reserved_bytes); }
  [[nodiscard]] std::size_t used() const { return above_first(&PoolStats::used_bytes); }
  [[nodiscard]] std::size_t peak() const { return above_first(&PoolStats::peak_reserved_bytes); }
  [[nodiscard]] std::size_t cached() const { return reserved() - std::min(used(), reserved()); }
  [[nodiscard]] std::uint64_t waits() const {
    return Impl::pool_counts(place()).waits - m_first_waits;
  }

  void cap(std::size_t size) const { set_pool_cap<Space>(size); }
  void trim() const { trim_pool<Space>(); }
  /// The system has only so much more for it.
  void limit(std::size_t size) const {
    Impl::set_pool_limit(place(), m_first.reserved_bytes + size);
  }

 private:
  static Impl::Place place() { return Impl::place_of(Impl::memory_kind<Space>, -1, {"test", ""}); }
  [[nodiscard]] std::size_t above_first(std::size_t PoolStats::* figure) const {
    const std::size_t now = pool_stats<Space>().*figure;
    return now - std::min(now, m_first.*figure);
  }

  PoolStats m_first;
  std::uint64_t m_first_waits = 0;
};

}  // namespace Seira::Test
