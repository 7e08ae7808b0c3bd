// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/backend/team.hpp>
#include <Seira/ordered/impl/protocol.hpp>
#include <Seira/ordered/impl/subteam.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>

namespace Seira::Impl {

class FirstException;

/// What one thread of a persistent team keeps from block to block. Its collectives are those of
/// host/team.hpp, for the subteam if there is one.
template <class Exec>
struct Worker {
  Protocol protocol;
  typename TeamBackend<Exec>::Team team;
  /// The id of the queue whose mailboxes this launch may use.
  std::uint64_t mailbox_key;
  /// How many teams would fit at once.
  int resident_teams;
  /// For a host.
  FirstException* exception;
  Subteam subteam = {};
  /// The team has seen every block below this signal.
  std::int64_t seen_all_before = 0;
  Health health = Health::Ok;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool in_subteam() const {
    return is_gpu<Exec> && subteam.exists();
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is_leader() const {
    return in_subteam() ? subteam.rank() == 0 : team.is_leader();
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool all(bool vote) {
    if (!in_subteam()) return team.all(vote);
    const Subteam::Votes votes = subteam.barrier(!vote, false);
    return votes.against + votes.leaving == 0;
  }

  /// Ends a body, and tells whether it went well on every thread.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool leave() {
    return in_subteam() ? subteam.leave(health == Health::Ok) : team.leave(health == Health::Ok);
  }

  /// A barrier that gives the team its next ticket.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Word draw() {
    if (!in_subteam()) return team.share([this] { return protocol.draw(); });
    if (subteam.rank() + 1 == subteam.size()) subteam.word() = protocol.draw();
    (void)all(true);
    return subteam.word();
  }

  KOKKOS_FORCEINLINE_FUNCTION void fail(const FaultDetails& details) {
    protocol.fail(details, health);
  }
};

template <class Body, class Tag, class Member>
concept CallableWithTag = (std::is_void_v<Tag> && std::invocable<const Body&, const Member&>) ||
                          std::invocable<const Body&, Tag, const Member&>;

/// `indices[k]`, by constant subscripts, which keep a small array in registers.
template <int N, class Indices>
KOKKOS_FORCEINLINE_FUNCTION std::int64_t pick(const Indices& indices, int k) {
  std::int64_t index = -1;
  SEIRA_UNROLL
  for (int each = 0; each < N; ++each) index = each == k ? indices[each] : index;
  return index;
}

struct MemberAccess {
  template <class Member>
  static KOKKOS_FORCEINLINE_FUNCTION auto& worker(const Member& member) {
    return member.m_worker;
  }
};

}  // namespace Seira::Impl
