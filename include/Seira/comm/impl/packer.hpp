// SPDX-License-Identifier: Apache-2.0
#pragma once

// The kernel that packs all messages of a planned transfer, and the one that unpacks them. The host
// has turned layouts and indices into a table, so one kernel serves all Views.

#include <Seira/backend/device.hpp>
#include <Seira/comm/impl/handshake.hpp>
#include <Seira/instance/impl/check_hooks.hpp>

#include <cstdint>
#include <cstring>
#include <vector>

namespace Seira::Impl {

/// Words of one View that are neighbours in a message.
struct PackedRun {
  char* view;
  char* dense;
  /// From `view` to each word, in bytes. If it is null, the words are `stride` bytes apart.
  const std::int64_t* offsets;
  std::int64_t stride;
  std::int32_t count;
  /// The bytes of a word: 8, 4, 2 or 1.
  std::int32_t width;
};

/// A GPU gives each word of a run a thread, and a CPU's thread takes a whole run.
inline constexpr int gpu_run_words = 32;
inline constexpr int host_run_words = 512;
/// A CPU does not foresee long strides by itself, so it prefetches this many words ahead.
inline constexpr int host_words_ahead = 16;

template <bool OnGpu>
struct Packer {
  static constexpr bool is_seira_functor = true;
  static constexpr int threads_a_run = OnGpu ? gpu_run_words : 1;

  const PackedRun* runs;
  bool packs;
  /// It does nothing unless the handshake is in this phase, since MPI may be using the messages.
  const Word* state;
  Handshake::Phase phase;
  /// For the checker, in host memory.
  const std::vector<Access>* accesses;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int unit) const {
    const auto index = static_cast<unsigned>(unit);
    const PackedRun run = runs[index / threads_a_run];
    const auto first = static_cast<int>(index % threads_a_run);
    if (*state % Handshake::phases != phase) return;
    if (run.width == 8) return move<8>(run, first);
    if (run.width == 4) return move<4>(run, first);
    run.width == 2 ? move<2>(run, first) : move<1>(run, first);
  }

  void impl_describe(Uses& uses) const {
    uses.exact.insert(uses.exact.end(), accesses->begin(), accesses->end());
  }
  template <class Exec>
  static constexpr void impl_require() {}

 private:
  template <int Width>
  KOKKOS_FORCEINLINE_FUNCTION void move(const PackedRun& run, int first) const {
    const auto copy = [&](char* in_view, char* in_dense, std::size_t bytes) {
      memcpy(__builtin_assume_aligned(packs ? in_dense : in_view, Width),
             __builtin_assume_aligned(packs ? in_view : in_dense, Width), bytes);
    };
    if (!OnGpu && run.offsets == nullptr) {
      if (run.stride == Width) return copy(run.view, run.dense, std::size_t{Width} * run.count);
      return packs ? move_strided<Width, true>(run) : move_strided<Width, false>(run);
    }
    const std::int64_t end = OnGpu ? Kokkos::min(first + 1, run.count) : run.count;
    for (std::int64_t i = first; i < end; ++i)
      copy(run.view + (run.offsets != nullptr ? run.offsets[i] : i * run.stride),
           run.dense + i * Width, Width);
  }

  /// A CPU's loop for evenly spaced words. It is apart from the loop above, because a prefetch
  /// among that loop's branches slows the small faces that are already in the cache.
  template <int Width, bool Packs>
  KOKKOS_FORCEINLINE_FUNCTION static void move_strided(const PackedRun& run) {
    for (std::int64_t i = 0; i < run.count; ++i) {
      char* const in_view = run.view + i * run.stride;
      char* const in_dense = run.dense + i * Width;
      if (i + host_words_ahead < run.count)
        Device::prefetch(in_view + host_words_ahead * run.stride);
      memcpy(Packs ? in_dense : in_view, Packs ? in_view : in_dense, Width);
    }
  }
};

}  // namespace Seira::Impl
