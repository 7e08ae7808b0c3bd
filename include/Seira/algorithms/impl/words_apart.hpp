// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <tuple>
#include <utility>

namespace Seira::Impl {

struct alignas(16) TwoWords {
  std::uint64_t first, second;
};

/// `Size` values with their first words side by side, then their second words, and so on. The lanes
/// of a vector or of a subgroup then load the same member of neighbouring values in one access. A
/// word is as wide as the value's size allows, up to `Widest` bytes and at most 16.
template <class Value, int Size, std::size_t Widest>
class WordsApart {
  using Word = std::tuple_element_t<
      std::countr_zero(sizeof(Value) | Widest | 16),
      std::tuple<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t, TwoWords>>;
  static constexpr std::size_t count = sizeof(Value) / sizeof(Word);

 public:
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Value get(int index) const {
    return get(index, std::make_index_sequence<count>());
  }
  KOKKOS_FORCEINLINE_FUNCTION void set(int index, Value value) {
    set(index, value, std::make_index_sequence<count>());
  }

 private:
  template <std::size_t... N>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Value get(int index,
                                                      std::index_sequence<N...> /*each*/) const {
    const Word words[] = {m_words[N][index]...};
    Value value;
    (memcpy(reinterpret_cast<char*>(&value) + N * sizeof(Word), words + N, sizeof(Word)), ...);
    return value;
  }

  template <std::size_t... N>
  KOKKOS_FORCEINLINE_FUNCTION void set(int index, const Value& value,
                                       std::index_sequence<N...> /*each*/) {
    Word words[count];
    (memcpy(words + N, reinterpret_cast<const char*>(&value) + N * sizeof(Word), sizeof(Word)),
     ...);
    ((m_words[N][index] = words[N]), ...);
  }

  Word m_words[count][Size];
};

}  // namespace Seira::Impl
