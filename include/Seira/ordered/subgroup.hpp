// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/backend/team.hpp>
#include <Seira/concepts.hpp>
#include <Seira/ordered/impl/by_words.hpp>
#include <Seira/ordered/plus.hpp>

#include <concepts>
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

  /// Joins the values of each group of `lanes` neighbours, a power of two, and gives all of the
  /// group the result. Only the lanes of one group need to call together. Here and below, `op` must
  /// be associative, and gets the lower lanes' value on its left.
  template <TriviallyCopyable T, std::invocable<T, T> Op = Plus>
  [[nodiscard]] static KOKKOS_FORCEINLINE_FUNCTION T reduce(T value, const Op& op = {},
                                                            int lanes = size) {
    const int own = Impl::Device::fresh_subgroup_lane();
    const std::uint64_t group = ~std::uint64_t{0} >> (64 - lanes) << (own & (size - lanes));
    SEIRA_UNROLL
    for (int step = 1; step < size; step *= 2) {
      if (step >= lanes) break;
      const T other = Impl::by_words(value, [=](std::uint32_t word) {
        return Impl::Device::lanes_shuffle(group, word, own ^ step);
      });
      const bool upper = (own & step) != 0;
      value = op(upper ? other : value, upper ? value : other);
    }
    return value;
  }

  /// Reduces groups of different widths side by side, such as the rows of a sparse matrix. `lanes`
  /// is the width of the caller's group, and `widest` is the same on all lanes and at least every
  /// width. A group starts at a multiple of its width, and its first lane alone gets the result.
  template <TriviallyCopyable T, std::invocable<T, T> Op>
  [[nodiscard]] static KOKKOS_FORCEINLINE_FUNCTION T reduce_to_first(T value, const Op& op,
                                                                     int lanes, int widest) {
    SEIRA_UNROLL
    for (int shift = 0; shift < 6; ++shift) {
      const int step = 1 << shift;
      if (step >= size || step >= widest) break;
      if constexpr (std::floating_point<T> && std::same_as<Op, Plus> && size > 1) {
        // A narrow group adds its own value to -0, so the choice need not wait for the shuffle.
        value = (step < lanes ? value : T(-0.0)) + shuffle_down(value, step & (lanes - 1));
      } else {
        const T above = shuffle_down(value, step);
        if (step < lanes) value = op(value, above);
      }
    }
    return value;
  }

  /// Joins the values of the lanes up to the caller's own.
  template <TriviallyCopyable T, std::invocable<T, T> Op = Plus>
  [[nodiscard]] static KOKKOS_FORCEINLINE_FUNCTION T inclusive_scan(T value, const Op& op = {}) {
    const int own = lane();
    SEIRA_UNROLL
    for (int step = 1; step < size; step *= 2) {
      const T below = shuffle_up(value, step);
      if (own >= step) value = op(below, value);
    }
    return value;
  }

  /// Orders the lanes' memory accesses among each other.
  static KOKKOS_FORCEINLINE_FUNCTION void barrier() { Impl::Device::subgroup_barrier(); }

  /// The same, for lanes that are all at this very call. In a kernel that has waited, nvcc
  /// otherwise tests before each shuffle whether they are, and moves no instruction across that
  /// test.
  static KOKKOS_FORCEINLINE_FUNCTION void converge() {
    Impl::Device::subgroup_barrier();
    Impl::Device::assume_whole_subgroup();
  }
};

}  // namespace Seira
