// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/backend/team.hpp>
#include <Seira/concepts.hpp>
#include <Seira/ordered/impl/by_words.hpp>

#include <cstdint>

namespace Seira {

/// An execution space on which the ordered kernel runs.
template <class T>
concept OrderedSpace = Impl::TeamBackend<T>::supported;

/// The threads that run in step: a CUDA warp, a HIP wavefront, or one CPU thread. Every lane must
/// make each call together, so a team's threads must be a multiple of `size`.
template <OrderedSpace Exec>
struct Subgroup {
  static constexpr int size = Impl::TeamBackend<Exec>::subgroup_size;

  [[nodiscard]] static KOKKOS_FORCEINLINE_FUNCTION int lane() {
    return Impl::Device::subgroup_lane();
  }

  /// The value of lane `source`.
  template <TriviallyCopyable T>
  [[nodiscard]] static KOKKOS_FORCEINLINE_FUNCTION T shuffle(const T& value, int source) {
    return Impl::by_words(value,
                          [=](std::uint32_t word) { return Impl::Device::shuffle(word, source); });
  }

  /// The value of the lane `delta` below, or the caller's own where there is none.
  template <TriviallyCopyable T>
  [[nodiscard]] static KOKKOS_FORCEINLINE_FUNCTION T shuffle_up(const T& value, int delta) {
    return Impl::by_words(
        value, [=](std::uint32_t word) { return Impl::Device::shuffle_up(word, delta); });
  }

  /// The value of the lane `delta` above, or the caller's own where there is none.
  template <TriviallyCopyable T>
  [[nodiscard]] static KOKKOS_FORCEINLINE_FUNCTION T shuffle_down(const T& value, int delta) {
    return Impl::by_words(
        value, [=](std::uint32_t word) { return Impl::Device::shuffle_down(word, delta); });
  }

  /// Bit i is lane i's vote.
  [[nodiscard]] static KOKKOS_FORCEINLINE_FUNCTION std::uint64_t ballot(bool vote) {
    return Impl::Device::ballot(vote);
  }

  /// Orders the lanes' memory accesses among each other.
  static KOKKOS_FORCEINLINE_FUNCTION void barrier() { Impl::Device::subgroup_barrier(); }
};

}  // namespace Seira
