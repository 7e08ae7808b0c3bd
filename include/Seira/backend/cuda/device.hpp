// SPDX-License-Identifier: Apache-2.0
#pragma once

// The primitives of `Seira::Impl::Device` for CUDA kernels; host/device.hpp describes them.
// Kokkos 4's atomic loads and stores are compare-and-swap loops, so these are written in PTX.

#include <Kokkos_Core.hpp>

#include <cstdint>

#ifdef __CUDA_ARCH__
#if __CUDA_ARCH__ < 700
#error "Seira needs acquire and release instructions: compute capability 7.0 or later"
#endif

namespace Seira::Impl::Device {

using Word = std::uint64_t;

inline constexpr unsigned polls_per_check = 256;
inline constexpr unsigned all_lanes = 0xFFFFFFFF;

KOKKOS_FORCEINLINE_FUNCTION Word load_relaxed(const Word* word) {
  Word value;
  asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(value) : "l"(word) : "memory");
  return value;
}
KOKKOS_FORCEINLINE_FUNCTION Word load_acquire(const Word* word) {
  Word value;
  asm volatile("ld.acquire.gpu.global.u64 %0, [%1];" : "=l"(value) : "l"(word) : "memory");
  return value;
}
KOKKOS_FORCEINLINE_FUNCTION void store_relaxed(Word* word, Word value) {
  asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(word), "l"(value) : "memory");
}
KOKKOS_FORCEINLINE_FUNCTION void store_release(Word* word, Word value) {
  asm volatile("st.release.gpu.global.u64 [%0], %1;" ::"l"(word), "l"(value) : "memory");
}

KOKKOS_FORCEINLINE_FUNCTION Word fetch_add(Word* word, Word value) {
  Word old;
  asm volatile("atom.relaxed.gpu.global.add.u64 %0, [%1], %2;"
               : "=l"(old)
               : "l"(word), "l"(value)
               : "memory");
  return old;
}
KOKKOS_FORCEINLINE_FUNCTION Word exchange(Word* word, Word value) {
  Word old;
  asm volatile("atom.relaxed.gpu.global.exch.b64 %0, [%1], %2;"
               : "=l"(old)
               : "l"(word), "l"(value)
               : "memory");
  return old;
}

KOKKOS_FORCEINLINE_FUNCTION void add_release(Word* word, Word value) {
  asm volatile("red.release.gpu.global.add.u64 [%0], %1;" ::"l"(word), "l"(value) : "memory");
}

KOKKOS_FORCEINLINE_FUNCTION Word fetch_add_acquire_release(Word* word, Word value) {
  Word old;
  asm volatile("atom.acq_rel.gpu.global.add.u64 %0, [%1], %2;"
               : "=l"(old)
               : "l"(word), "l"(value)
               : "memory");
  return old;
}

KOKKOS_FORCEINLINE_FUNCTION void release_fence() {
  asm volatile("fence.acq_rel.gpu;" ::: "memory");
}

KOKKOS_FORCEINLINE_FUNCTION void raise_relaxed(Word* word, Word value) {
  asm volatile("red.relaxed.gpu.global.max.u64 [%0], %1;" ::"l"(word), "l"(value) : "memory");
}

KOKKOS_FORCEINLINE_FUNCTION void load_pair(const Word* words, Word& first, Word& second) {
  asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
               : "=l"(first), "=l"(second)
               : "l"(words)
               : "memory");
}
KOKKOS_FORCEINLINE_FUNCTION void store_pair(Word* words, Word first, Word second) {
  asm volatile("st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};" ::"l"(words), "l"(first), "l"(second)
               : "memory");
}

KOKKOS_FORCEINLINE_FUNCTION Word load_acquire_system(const Word* word) {
  Word value;
  asm volatile("ld.acquire.sys.u64 %0, [%1];" : "=l"(value) : "l"(word) : "memory");
  return value;
}
KOKKOS_FORCEINLINE_FUNCTION void store_release_system(Word* word, Word value) {
  asm volatile("st.release.sys.u64 [%0], %1;" ::"l"(word), "l"(value) : "memory");
}

KOKKOS_FORCEINLINE_FUNCTION std::uint64_t nanoseconds(unsigned /*tick_ns*/ = 10) {
  std::uint64_t now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

/// A poll is one trip to L2, so short waits spin freely; only one of milliseconds sleeps.
inline constexpr unsigned free_polls = 8192;

KOKKOS_FORCEINLINE_FUNCTION bool polls_again_at_once(unsigned polls) {
  return (polls % polls_per_check != 0) & (polls < free_polls);
}
KOKKOS_FORCEINLINE_FUNCTION void back_off(unsigned polls) {
  if (polls >= free_polls) __nanosleep(polls >= 8 * free_polls ? 512 : 32);
}
template <unsigned Nanoseconds>
KOKKOS_FORCEINLINE_FUNCTION void doze() {
  __nanosleep(Nanoseconds);
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T from_here(T value) {
  if constexpr (sizeof(T) == 8)
    asm volatile("" : "+l"(value));
  else
    asm volatile("" : "+r"(value));
  return value;
}

KOKKOS_FORCEINLINE_FUNCTION void prefetch(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

KOKKOS_FORCEINLINE_FUNCTION float fast_exp(float x) {
  float result;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x * 1.44269504F));
  return result;
}

KOKKOS_FORCEINLINE_FUNCTION float fast_reciprocal(float x) {
  float result;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
  return result;
}

KOKKOS_FORCEINLINE_FUNCTION int vector_lane() { return static_cast<int>(threadIdx.x); }
KOKKOS_FORCEINLINE_FUNCTION int vector_length() { return static_cast<int>(blockDim.x); }

KOKKOS_FORCEINLINE_FUNCTION int subgroup_lane() {
  return static_cast<int>((threadIdx.y * blockDim.x + threadIdx.x) % 32);
}
KOKKOS_FORCEINLINE_FUNCTION int fresh_subgroup_lane() {
  int lane;
  asm volatile("mov.u32 %0, %%laneid;" : "=r"(lane));
  __builtin_assume(lane >= 0 && lane < 32);
  return lane;
}
KOKKOS_FORCEINLINE_FUNCTION std::uint32_t shuffle(std::uint32_t value, int lane) {
  return __shfl_sync(all_lanes, value, lane);
}
KOKKOS_FORCEINLINE_FUNCTION std::uint32_t shuffle_up(std::uint32_t value, int delta) {
  return __shfl_up_sync(all_lanes, value, delta);
}
KOKKOS_FORCEINLINE_FUNCTION std::uint32_t shuffle_down(std::uint32_t value, int delta) {
  return __shfl_down_sync(all_lanes, value, delta);
}
KOKKOS_FORCEINLINE_FUNCTION std::uint64_t ballot(bool vote) {
  return __ballot_sync(all_lanes, vote);
}
KOKKOS_FORCEINLINE_FUNCTION void subgroup_barrier() { __syncwarp(); }
/// Any `.aligned` instruction says so. The assembler drops this one, whose result is not used.
KOKKOS_FORCEINLINE_FUNCTION void assume_whole_subgroup() {
#if __CUDA_ARCH__ >= 750 && CUDART_VERSION >= 11080
  asm volatile("{.reg .b32 a; mov.b32 a, 0; movmatrix.sync.aligned.m8n8.trans.b16 a, a;}");
#endif
}

KOKKOS_FORCEINLINE_FUNCTION std::uint32_t lanes_shuffle(std::uint64_t mask, std::uint32_t value,
                                                        int lane) {
  return __shfl_sync(static_cast<unsigned>(mask), value, lane);
}

KOKKOS_FORCEINLINE_FUNCTION void lanes_barrier(std::uint64_t mask) {
  __syncwarp(static_cast<unsigned>(mask));
}

KOKKOS_FORCEINLINE_FUNCTION std::uint64_t lanes_ballot(std::uint64_t mask, bool vote) {
  return __ballot_sync(static_cast<unsigned>(mask), vote);
}

KOKKOS_FORCEINLINE_FUNCTION bool active_lanes_agree(bool vote) {
  return __all_sync(__activemask(), vote) != 0;
}

KOKKOS_FORCEINLINE_FUNCTION std::uint64_t active_lanes() { return __activemask(); }

KOKKOS_FORCEINLINE_FUNCTION void* in_scratch(void* address) {
  return __cvta_shared_to_generic(
      from_here(static_cast<unsigned>(__cvta_generic_to_shared(address))));
}

KOKKOS_FORCEINLINE_FUNCTION std::uint32_t scratch_load(const std::uint32_t* word) {
  std::uint32_t value;
  asm volatile("ld.acquire.cta.u32 %0, [%1];" : "=r"(value) : "l"(word) : "memory");
  return value;
}
KOKKOS_FORCEINLINE_FUNCTION void scratch_store(std::uint32_t* word, std::uint32_t value) {
  asm volatile("st.release.cta.u32 [%0], %1;" ::"l"(word), "r"(value) : "memory");
}
KOKKOS_FORCEINLINE_FUNCTION std::uint32_t scratch_fetch_add(std::uint32_t* word,
                                                            std::uint32_t value) {
  std::uint32_t old;
  asm volatile("atom.acq_rel.cta.add.u32 %0, [%1], %2;"
               : "=r"(old)
               : "l"(word), "r"(value)
               : "memory");
  return old;
}

KOKKOS_FORCEINLINE_FUNCTION void team_barrier() { __syncthreads(); }

KOKKOS_FORCEINLINE_FUNCTION void meet() { asm volatile("barrier.sync 0;" ::: "memory"); }

KOKKOS_FORCEINLINE_FUNCTION void open_votes() {}

KOKKOS_FORCEINLINE_FUNCTION bool whole_team_votes(bool vote) {
  return __syncthreads_and(vote) != 0;
}

// A barrier hangs if a warp's threads are at two different ones, but ballots in different places do
// meet. So each side first asks who else is there. `threadIdx.z` is 0, which the compiler cannot
// know.

KOKKOS_FORCEINLINE_FUNCTION unsigned count_team_votes(bool vote) {
  const bool present = __ballot_sync(all_lanes, threadIdx.z == 0) != 0;
  return static_cast<unsigned>(__syncthreads_count(vote && present));
}

KOKKOS_FORCEINLINE_FUNCTION unsigned count_leaving_votes(bool vote) {
  if (__ballot_sync(all_lanes, threadIdx.z != 0) != 0) return ~0U;
  return static_cast<unsigned>(__syncthreads_count(vote));
}

}  // namespace Seira::Impl::Device
#endif
