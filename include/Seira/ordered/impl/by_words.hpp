// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/backend/device.hpp>

#include <cstdint>
#include <cstring>

namespace Seira::Impl {

/// Applies `move` to each four bytes of a value.
template <class T, class Move>
KOKKOS_FORCEINLINE_FUNCTION T by_words(T value, const Move& move) {
  constexpr int count = (sizeof(T) + 3) / 4;
  std::uint32_t words[count] = {};
  memcpy(words, &value, sizeof(T));
  SEIRA_UNROLL
  for (int i = 0; i < count; ++i) words[i] = move(words[i]);
  memcpy(static_cast<void*>(&value), words, sizeof(T));
  return value;
}

}  // namespace Seira::Impl
