// SPDX-License-Identifier: Apache-2.0
#pragma once

// Some threads of a GPU team that act as a team of their own.
//
// A kernel has one team size, but the ordered stages of a program each have theirs. A narrower
// stage runs on subteams, side by side. The hardware's barrier is for the whole team, so a subteam
// counts its threads in scratch.

#include <Seira/ordered/impl/failure.hpp>

#include <cstdint>

namespace Seira::Impl {

class Subteam {
 public:
  /// In level-0 scratch, and zero before its first use.
  struct alignas(16) Shared {
    std::uint32_t counts;
    std::uint32_t last_counts;
    Word word;
  };

  /// Who came to a barrier.
  struct Votes {
    std::uint32_t against;
    std::uint32_t leaving;
  };

  /// None: the thread's team is the whole hardware team.
  Subteam() = default;
  /// `size` is below 1024. A subgroup holds threads of one subteam only.
  KOKKOS_FORCEINLINE_FUNCTION Subteam(Shared* shared, int size, int rank)
      : m_shared(shared), m_size(size), m_rank(rank), m_exists(true) {}

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool exists() const { return m_exists; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int size() const { return m_size; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int rank() const { return m_rank; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Word& word() const { return m_shared->word; }

  /// A barrier that counts. Threads may reach it at different places in the code. It holds after a
  /// failure too, so that no thread reads scratch that another has yet to write.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Votes barrier(bool against, bool leaving) const {
    if (m_size == 1) return {against ? 1U : 0U, leaving ? 1U : 0U};
    const std::uint32_t before = Device::scratch_load(&m_shared->last_counts) & parity;
    arrive(against, leaving, before);
    std::uint32_t counts = 0;
    for (unsigned polls = 1;
         ((counts = Device::scratch_load(&m_shared->last_counts)) & parity) == before; ++polls) {
      Device::back_off(polls);
    }
    return {counts / field % field, counts / field / field % field};
  }

  /// Ends a body, and tells whether it went well on every thread. A thread that returned early
  /// keeps the barriers of the others company until they have returned too.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool leave(bool ok) const {
    Votes votes = {};
    while (votes.leaving != static_cast<std::uint32_t>(m_size)) votes = barrier(!ok, true);
    return votes.against == 0;
  }

 private:
  /// `counts` has three fields: the threads that have come, those against, and those leaving.
  static constexpr std::uint32_t field = 1U << 10;
  /// The top bit of `last_counts` flips at each barrier.
  static constexpr std::uint32_t parity = 1U << 31;

  /// One lane adds the counts of all that came with it. The last to add ends the barrier.
  KOKKOS_FORCEINLINE_FUNCTION void arrive(bool against, bool leaving, std::uint32_t before) const {
    const std::uint64_t lanes = Device::active_lanes();
    const auto count = [lanes](bool vote) -> std::uint32_t {
      return Kokkos::Experimental::popcount_builtin(Device::lanes_ballot(lanes, vote));
    };
    const std::uint32_t own = count(true) + field * (count(against) + field * count(leaving));
    Device::lanes_barrier(lanes);
    if (Device::subgroup_lane() != Kokkos::Experimental::countr_zero_builtin(lanes)) return;
    const std::uint32_t counts = Device::scratch_fetch_add(&m_shared->counts, own) + own;
    if (counts % field != static_cast<std::uint32_t>(m_size)) return;
    Device::scratch_store(&m_shared->counts, 0);
    Device::scratch_store(&m_shared->last_counts, counts | (before ^ parity));
  }

  Shared* m_shared = nullptr;
  int m_size = 0;
  int m_rank = 0;
  /// Unlike the size, the compiler knows it.
  bool m_exists = false;
};

}  // namespace Seira::Impl
