// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/backend/device.hpp>
#include <Seira/concepts.hpp>

#include <cstdint>
#include <cstring>

namespace Seira {

/// A value as it travels between blocks. Every four bytes share one atomic word with a tag, so a
/// reader that finds the tag in every word has the whole value, with no flag and no fence.
///
/// `Mailbox` is made of packets, and chooses their tags. Use one directly only for memory and tags
/// of your own: `size` words for each packet, at a 16-byte boundary if there are several.
template <TriviallyCopyable T>
class Packet {
  static constexpr int used = (sizeof(T) + 3) / 4;

 public:
  /// The words that a packet takes in memory. They move in pairs.
  static constexpr int size = used == 1 ? 1 : (used + 1) / 2 * 2;

  /// All zeros, which is the tag 0.
  Packet() = default;

  KOKKOS_FORCEINLINE_FUNCTION Packet(std::uint32_t tag, const T& value) {
    std::uint32_t parts[size] = {};
    memcpy(parts, &value, sizeof(T));
    SEIRA_UNROLL
    for (int i = 0; i < size; ++i) m_words[i] = std::uint64_t{tag} << 32 | parts[i];
  }

  [[nodiscard]] static KOKKOS_FORCEINLINE_FUNCTION Packet load(const std::uint64_t* words) {
    Packet packet;
    if constexpr (size == 1) {
      packet.m_words[0] = Impl::Device::load_relaxed(words);
    } else {
      SEIRA_UNROLL
      for (int i = 0; i < size; i += 2)
        Impl::Device::load_pair(words + i, packet.m_words[i], packet.m_words[i + 1]);
    }
    return packet;
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(std::uint64_t* words) const {
    if constexpr (size == 1) {
      Impl::Device::store_relaxed(words, m_words[0]);
    } else {
      SEIRA_UNROLL
      for (int i = 0; i < size; i += 2)
        Impl::Device::store_pair(words + i, m_words[i], m_words[i + 1]);
    }
  }

  /// The tag of the first word. The others may not have arrived yet.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint32_t first_tag() const {
    return static_cast<std::uint32_t>(m_words[0] >> 32);
  }

  /// Whether every word has this tag.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool has(std::uint32_t tag) const {
    bool whole = true;
    SEIRA_UNROLL
    for (int i = 0; i < used; ++i) whole &= static_cast<std::uint32_t>(m_words[i] >> 32) == tag;
    return whole;
  }

  /// Copies the value out.
  KOKKOS_FORCEINLINE_FUNCTION void open(T& value) const {
    std::uint32_t parts[used];
    SEIRA_UNROLL
    for (int i = 0; i < used; ++i) parts[i] = static_cast<std::uint32_t>(m_words[i]);
    memcpy(static_cast<void*>(&value), parts, sizeof(T));
  }

 private:
  std::uint64_t m_words[size] = {};
};

}  // namespace Seira
