// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/backend/team.hpp>
#include <Seira/ordered/impl/protocol.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>

namespace Seira::Impl {

/// What one thread of a persistent team keeps from block to block.
template <class Exec>
struct Worker {
  const Protocol& protocol;
  typename TeamBackend<Exec>::Team team;
  /// The id of the queue whose mailboxes this launch may use.
  std::uint64_t mailbox_key;
  /// Teams in this launch, and how many would fit at once.
  int teams;
  int resident_teams;
  /// The team has seen every block below this signal.
  std::int64_t seen_all_before = 0;
  Health health = Health::Ok;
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
