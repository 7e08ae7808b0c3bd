// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/backend/device.hpp>

#include <cstdint>

namespace Seira {

/// Numbers that only grow, through which a kernel's threads tell each other how far they have come.
///
/// `signal` and `wait`, and the overlapping stages of a program, are made of these. A body that
/// needs more than one signal can keep flags of its own in a zeroed View, and wait for them inside
/// `OrderedMember::poll`. The flags do not own that memory.
class Flags {
 public:
  Flags() = default;

  /// Flag i is `words[i * spacing]`. Flags that are 16 words apart share no cache line.
  KOKKOS_FORCEINLINE_FUNCTION explicit Flags(std::uint64_t* words, std::uint32_t spacing = 1)
      : m_words(words), m_spacing(spacing) {}

  /// Sets a flag, after the caller's writes and those that a barrier has ordered before this call.
  KOKKOS_FORCEINLINE_FUNCTION void raise(std::uint32_t flag, std::uint64_t value) const {
    Impl::Device::store_release(word(flag), value);
  }

  /// Sets a flag at once. It then says nothing about any other write.
  KOKKOS_FORCEINLINE_FUNCTION void raise_unordered(std::uint32_t flag, std::uint64_t value) const {
    Impl::Device::store_relaxed(word(flag), value);
  }

  /// The caller sees all that was written before the `raise` that gave this value.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint64_t value(std::uint32_t flag) const {
    return Impl::Device::load_acquire(word(flag));
  }

 private:
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint64_t* word(std::uint32_t flag) const {
    return m_words + flag * m_spacing;
  }

  std::uint64_t* m_words = nullptr;
  std::uint32_t m_spacing = 1;
};

}  // namespace Seira
