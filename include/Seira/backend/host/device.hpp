// SPDX-License-Identifier: Apache-2.0
#pragma once

// The primitives of `Seira::Impl::Device` for code that runs on a CPU.

#include <Kokkos_Core.hpp>

#include <chrono>
#include <cstdint>
#include <thread>

namespace Seira::Impl::Device {

using Word = std::uint64_t;

/// Polls of one word between two looks at everything else that can end a wait.
inline constexpr unsigned polls_per_check = 64;

KOKKOS_FORCEINLINE_FUNCTION Word load_relaxed(const Word* word) {
  return __atomic_load_n(word, __ATOMIC_RELAXED);
}
KOKKOS_FORCEINLINE_FUNCTION Word load_acquire(const Word* word) {
  return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}
KOKKOS_FORCEINLINE_FUNCTION void store_relaxed(Word* word, Word value) {
  __atomic_store_n(word, value, __ATOMIC_RELAXED);
}
KOKKOS_FORCEINLINE_FUNCTION void store_release(Word* word, Word value) {
  __atomic_store_n(word, value, __ATOMIC_RELEASE);
}

/// Relaxed read-modify-writes, which return the old value.
KOKKOS_FORCEINLINE_FUNCTION Word fetch_add(Word* word, Word value) {
  return __atomic_fetch_add(word, value, __ATOMIC_RELAXED);
}
KOKKOS_FORCEINLINE_FUNCTION Word exchange(Word* word, Word value) {
  return __atomic_exchange_n(word, value, __ATOMIC_RELAXED);
}

KOKKOS_FORCEINLINE_FUNCTION void add_release(Word* word, Word value) {
  __atomic_fetch_add(word, value, __ATOMIC_RELEASE);
}

KOKKOS_FORCEINLINE_FUNCTION Word fetch_add_acquire_release(Word* word, Word value) {
  return __atomic_fetch_add(word, value, __ATOMIC_ACQ_REL);
}

/// Makes the relaxed writes after it releases.
KOKKOS_FORCEINLINE_FUNCTION void release_fence() { Kokkos::memory_fence(); }
KOKKOS_FORCEINLINE_FUNCTION void raise_relaxed(Word* word, Word value) {
  Kokkos::atomic_max(word, value);
}

/// Two neighbouring words at a 16-byte boundary. Each is atomic, the pair is not.
KOKKOS_FORCEINLINE_FUNCTION void load_pair(const Word* words, Word& first, Word& second) {
  first = load_relaxed(words);
  second = load_relaxed(words + 1);
}
KOKKOS_FORCEINLINE_FUNCTION void store_pair(Word* words, Word first, Word second) {
  store_relaxed(words, first);
  store_relaxed(words + 1, second);
}

/// For words that a kernel shares with the host.
KOKKOS_FORCEINLINE_FUNCTION Word load_acquire_system(const Word* word) {
  return load_acquire(word);
}
KOKKOS_FORCEINLINE_FUNCTION void store_release_system(Word* word, Word value) {
  store_release(word, value);
}

/// The time. `tick_ns` is from `Stream::tick_nanoseconds`, since AMD's clocks differ in rate. The
/// default suits tests, which need only wait at least as long as they say.
KOKKOS_INLINE_FUNCTION std::uint64_t nanoseconds(unsigned /*tick_ns*/ = 10) {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return static_cast<std::uint64_t>(std::chrono::nanoseconds(now).count());
}

/// Returns a number or pointer of 4 or 8 bytes, and keeps what is computed from it after this call.
/// nvcc would compute all that it can before the outermost loop, and run out of registers.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T from_here(T value) {
  return value;
}

/// Whether neither a check nor `back_off` is due. A GPU that passed both as branches of their own
/// would poll less often, and so see its value later.
KOKKOS_FORCEINLINE_FUNCTION bool polls_again_at_once(unsigned /*polls*/) { return false; }

/// A rest for a GPU team that will not be needed soon, so that its polls do not slow the others.
template <unsigned Nanoseconds>
KOKKOS_FORCEINLINE_FUNCTION void doze() {}

/// Called after each failed poll: spins at first, then gives the core to whoever is awaited.
KOKKOS_INLINE_FUNCTION void back_off(unsigned polls) {
  constexpr unsigned spins = 128;
  if (polls >= spins) {
    std::this_thread::yield();
    return;
  }
#if defined(__x86_64__)
  asm volatile("pause");
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

KOKKOS_FORCEINLINE_FUNCTION void prefetch(const void* address) { __builtin_prefetch(address); }

KOKKOS_FORCEINLINE_FUNCTION float fast_exp(float x) { return Kokkos::exp(x); }
KOKKOS_FORCEINLINE_FUNCTION float fast_reciprocal(float x) { return 1 / x; }

KOKKOS_FORCEINLINE_FUNCTION int vector_lane() { return 0; }
KOKKOS_FORCEINLINE_FUNCTION int vector_length() { return 1; }

// A CPU thread is a subgroup of one.
KOKKOS_FORCEINLINE_FUNCTION int subgroup_lane() { return 0; }
/// The same, read anew at each call. That is slower, but takes no register in between.
KOKKOS_FORCEINLINE_FUNCTION int fresh_subgroup_lane() { return 0; }
KOKKOS_FORCEINLINE_FUNCTION std::uint32_t shuffle(std::uint32_t value, int /*lane*/) {
  return value;
}
KOKKOS_FORCEINLINE_FUNCTION std::uint32_t shuffle_up(std::uint32_t value, int /*delta*/) {
  return value;
}
KOKKOS_FORCEINLINE_FUNCTION std::uint32_t shuffle_down(std::uint32_t value, int /*delta*/) {
  return value;
}
KOKKOS_FORCEINLINE_FUNCTION std::uint64_t ballot(bool vote) { return vote ? 1 : 0; }
KOKKOS_FORCEINLINE_FUNCTION void subgroup_barrier() {}
/// Tells the compiler that all lanes are at this call.
KOKKOS_FORCEINLINE_FUNCTION void assume_whole_subgroup() {}

/// The same for the lanes in a mask, while the subgroup's others may be elsewhere.
KOKKOS_FORCEINLINE_FUNCTION std::uint32_t lanes_shuffle(std::uint64_t /*mask*/, std::uint32_t value,
                                                        int /*lane*/) {
  return value;
}

KOKKOS_FORCEINLINE_FUNCTION void lanes_barrier(std::uint64_t /*mask*/) {}

KOKKOS_FORCEINLINE_FUNCTION std::uint64_t lanes_ballot(std::uint64_t /*mask*/, bool vote) {
  return vote ? 1 : 0;
}

/// False if the caller passes false. On CUDA, also if another lane that makes this call with it
/// does.
KOKKOS_FORCEINLINE_FUNCTION bool active_lanes_agree(bool vote) { return vote; }

/// The mask of the lanes that happen to make this call together.
KOKKOS_FORCEINLINE_FUNCTION std::uint64_t active_lanes() { return 1; }

/// Returns an address in level-0 scratch, and tells the compiler that it is one.
KOKKOS_FORCEINLINE_FUNCTION void* in_scratch(void* address) { return address; }

/// For words in level-0 scratch, which only one team uses. A load acquires, a store releases, and
/// an addition does both.
KOKKOS_FORCEINLINE_FUNCTION std::uint32_t scratch_load(const std::uint32_t* word) {
  return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}
KOKKOS_FORCEINLINE_FUNCTION void scratch_store(std::uint32_t* word, std::uint32_t value) {
  __atomic_store_n(word, value, __ATOMIC_RELEASE);
}
KOKKOS_FORCEINLINE_FUNCTION std::uint32_t scratch_fetch_add(std::uint32_t* word,
                                                            std::uint32_t value) {
  return __atomic_fetch_add(word, value, __ATOMIC_ACQ_REL);
}

/// The barrier of a GPU team.
KOKKOS_FORCEINLINE_FUNCTION void team_barrier() {}

/// The same for subgroups that are at different places in the code.
KOKKOS_FORCEINLINE_FUNCTION void meet() {}

/// Every thread of a GPU team calls it once, before any of the votes below.
KOKKOS_FORCEINLINE_FUNCTION void open_votes() {}

/// A barrier that tells whether all voted true. Every thread must be at this very call.
KOKKOS_FORCEINLINE_FUNCTION bool whole_team_votes(bool vote) { return vote; }

/// A barrier that counts a GPU team's votes; host/team.hpp has its own.
KOKKOS_FORCEINLINE_FUNCTION unsigned count_team_votes(bool vote) { return vote ? 1 : 0; }

/// The same at the end of a body, where a thread whose subgroup is still inside gets no true count.
KOKKOS_FORCEINLINE_FUNCTION unsigned count_leaving_votes(bool vote) { return vote ? 1 : 0; }

}  // namespace Seira::Impl::Device
