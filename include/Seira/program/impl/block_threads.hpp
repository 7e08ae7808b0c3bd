// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/ordered/subgroup.hpp>
#include <Seira/program/impl/crew.hpp>
#include <cstdint>
#include <type_traits>

namespace Seira::Impl {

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
    static_assert(sizeof(T) <= max_stage_value && std::is_trivially_copyable_v<T>,
                  "Seira: a stage reduces trivially copyable values of at most 64 bytes");
    if constexpr (is_gpu<Exec>) {
      const auto joined = [&](T left, const T& right) {
        reducer.join(left, right);
        return left;
      };
      if (m_count <= subgroup) {
        value = Subgroup<Exec>::reduce(value, joined, m_count);
        return;
      }
      value = Subgroup<Exec>::reduce(value, joined);
      T* const parts = static_cast<T*>(m_exchange);
      if (m_rank % subgroup == 0) parts[m_rank / subgroup] = value;
      Device::team_barrier();
      reducer.init(value);
      if (m_rank % subgroup < m_count / subgroup) value = parts[m_rank % subgroup];
      Device::team_barrier();
      value = Subgroup<Exec>::reduce(value, joined);
    }
  }

 private:
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint64_t mask() const {
    return ~std::uint64_t{0} >> (64 - Kokkos::min(m_count, int{subgroup})) << m_first;
  }

  int m_rank;
  int m_count;
  int m_first;
  void* m_exchange;
};

}  // namespace Seira::Impl
