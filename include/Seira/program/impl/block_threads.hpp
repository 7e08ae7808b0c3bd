// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/ordered/subgroup.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace Seira::Impl {

/// The largest value that threads join by shuffles.
inline constexpr std::size_t max_shuffled_bytes = 64;

template <class T>
concept Shuffled = sizeof(T) <= max_shuffled_bytes && std::is_trivially_copyable_v<T>;

/// The threads that run one block of a stage: a power of two within a subgroup, or a whole team.
template <class Exec>
class BlockThreads {
  static constexpr int subgroup = Subgroup<Exec>::size;

 public:
  /// `exchange` is scratch for one value from each of the team's subgroups.
  KOKKOS_FORCEINLINE_FUNCTION BlockThreads(int thread, int count, void* exchange)
      : m_rank(count > subgroup ? thread : thread & (count - 1)),
        m_count(count),
        m_first((thread - m_rank) % subgroup),
        m_exchange(exchange) {}

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int rank() const { return is_gpu<Exec> ? m_rank : 0; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int count() const { return is_gpu<Exec> ? m_count : 1; }

  KOKKOS_FORCEINLINE_FUNCTION void barrier() const {
    if (count() > subgroup) {
      Device::team_barrier();
    } else {
      Device::lanes_barrier(mask());
    }
  }

  /// Joins the threads' values in a fixed order, and leaves the result in all of them.
  template <class Reducer, class T>
  KOKKOS_FORCEINLINE_FUNCTION void join(const Reducer& reducer, T& value) const {
    static_assert(Shuffled<T>,
                  "Seira: a block reduces trivially copyable values of at most 64 bytes");
    if (count() > subgroup) {
      exchange(reducer, value);
      Device::team_barrier();
    }
    value = Subgroup<Exec>::reduce(value, Joined<Reducer>{reducer},
                                   Kokkos::min(count(), int{subgroup}));
  }

  /// The same for a whole team, whose first thread alone gets the result. A barrier must come
  /// before the next join.
  template <class Reducer, class T>
  KOKKOS_FORCEINLINE_FUNCTION void join_to_first(const Reducer& reducer, T& value) const {
    if (count() <= subgroup) return join_lanes(reducer, value, subgroup);
    exchange(reducer, value);
    if (rank() < subgroup) join_lanes(reducer, value, static_cast<unsigned>(m_count) / subgroup);
  }

 private:
  template <class Reducer>
  struct Joined {
    const Reducer& reducer;

    template <class T>
    KOKKOS_FORCEINLINE_FUNCTION T operator()(T left, const T& right) const {
      reducer.join(left, right);
      return left;
    }
  };

  /// Gives the first lane the result of the first `lanes`. The others must hold the identity.
  template <class Reducer, class T>
  static KOKKOS_FORCEINLINE_FUNCTION void join_lanes(const Reducer& reducer, T& value, int lanes) {
    value = Subgroup<Exec>::reduce_to_first(value, Joined<Reducer>{reducer}, subgroup, lanes);
  }

  /// Gives lane i of every subgroup the result of subgroup i.
  template <class Reducer, class T>
  KOKKOS_FORCEINLINE_FUNCTION void exchange(const Reducer& reducer, T& value) const {
    join_lanes(reducer, value, subgroup);
    T* const parts = static_cast<T*>(m_exchange);
    const unsigned lane = static_cast<unsigned>(m_rank) % subgroup;
    if (lane == 0) parts[static_cast<unsigned>(m_rank) / subgroup] = value;
    Device::team_barrier();
    reducer.init(value);
    if (lane < static_cast<unsigned>(m_count) / subgroup) value = parts[lane];
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint64_t mask() const {
    return ~std::uint64_t{0} >> (64 - Kokkos::min(m_count, int{subgroup})) << m_first;
  }

  int m_rank;
  int m_count;
  int m_first;
  void* m_exchange;
};

}  // namespace Seira::Impl
