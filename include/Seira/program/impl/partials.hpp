// SPDX-License-Identifier: Apache-2.0
#pragma once

// How the partial results of a reduction stage reach the chief of a crew.
//
// Every four bytes travel in one atomic word with a mark, so they need no release, and the chief
// joins them while the teams' other writes are still on their way. It leaves each word empty, and
// no team sends again before the chief's next announcement.

#include <Seira/ordered/impl/protocol.hpp>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace Seira::Impl {

/// The largest value of a reduction in a program.
inline constexpr std::size_t max_stage_value = 64;

/// The words of one partial result, which are zero while it is empty.
template <class T>
class PartialSlot {
 public:
  static constexpr int size = (sizeof(T) + 3) / 4;

  KOKKOS_FORCEINLINE_FUNCTION PartialSlot(Word* slots, int index)
      : m_words(slots + std::int64_t{index} * size) {}

  KOKKOS_FORCEINLINE_FUNCTION void send(const T& value) const {
    std::uint32_t parts[size] = {};
    memcpy(parts, &value, sizeof(T));
    SEIRA_UNROLL
    for (int i = 0; i < size; ++i) Device::store_relaxed(m_words + i, Word{1} << 32 | parts[i]);
  }

  /// Takes the value and empties the slot, if all of it has come.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool try_take(T& value) const {
    std::uint32_t parts[size];
    Word marks = 1;
    SEIRA_UNROLL
    for (int i = 0; i < size; ++i) {
      const Word word = Device::load_relaxed(m_words + i);
      parts[i] = static_cast<std::uint32_t>(word);
      marks &= word >> 32;
    }
    if (marks == 0) return false;
    SEIRA_UNROLL
    for (int i = 0; i < size; ++i) Device::store_relaxed(m_words + i, 0);
    memcpy(static_cast<void*>(&value), parts, sizeof(T));
    return true;
  }

 private:
  Word* m_words;
};

inline constexpr int max_partial_words = max_stage_value / 4;

}  // namespace Seira::Impl
