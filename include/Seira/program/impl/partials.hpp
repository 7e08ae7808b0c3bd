// SPDX-License-Identifier: Apache-2.0
#pragma once

// How the partial results of a reduction stage reach the chief of a crew.
//
// They travel as packets, which need no release, so the chief joins them while the teams' other
// writes are still on their way. It leaves each slot empty, and no team sends again before the
// chief's next announcement.

#include <Seira/ordered/impl/failure.hpp>
#include <Seira/ordered/packet.hpp>

#include <cstddef>
#include <cstdint>

namespace Seira::Impl {

/// The largest value of a reduction in a program.
inline constexpr std::size_t max_stage_value = 64;
inline constexpr int max_partial_words = max_stage_value / 4;

/// The partial results of one reduction stage. A slot is zero while it is empty.
template <class T>
class Partials {
 public:
  KOKKOS_FORCEINLINE_FUNCTION explicit Partials(Word* words) : m_words(words) {}

  KOKKOS_FORCEINLINE_FUNCTION void send(int index, const T& value) const {
    Packet<T>(filled, value).store(slot(index));
  }

  /// Takes the value and empties the slot, if all of it has come.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool try_take(int index, T& value) const {
    const auto packet = Packet<T>::load(slot(index));
    if (!packet.has(filled)) return false;
    Packet<T>().store(slot(index));
    packet.open(value);
    return true;
  }

 private:
  static constexpr std::uint32_t filled = 1;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Word* slot(int index) const {
    return m_words + std::int64_t{index} * Packet<T>::size;
  }

  Word* m_words;
};

}  // namespace Seira::Impl
