// SPDX-License-Identifier: Apache-2.0
#pragma once

// The primitives of `Seira::Impl::Device` for HIP kernels; host/device.hpp describes them.
// Nothing here assumes a wavefront width: masks have 64 bits, and the width is Kokkos's.

#include <Seira/backend/hip/runtime.hpp>

#include <cstdint>

#ifdef __HIP_DEVICE_COMPILE__
namespace Seira::Impl::Device {

using Word = std::uint64_t;

inline constexpr unsigned polls_per_check = 256;

KOKKOS_FORCEINLINE_FUNCTION Word load_relaxed(const Word* word) {
  return __hip_atomic_load(word, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}
KOKKOS_FORCEINLINE_FUNCTION Word load_acquire(const Word* word) {
  return __hip_atomic_load(word, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT);
}
KOKKOS_FORCEINLINE_FUNCTION void store_relaxed(Word* word, Word value) {
  __hip_atomic_store(word, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}
KOKKOS_FORCEINLINE_FUNCTION void store_release(Word* word, Word value) {
  __hip_atomic_store(word, value, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT);
}

KOKKOS_FORCEINLINE_FUNCTION Word fetch_add(Word* word, Word value) {
  return __hip_atomic_fetch_add(word, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}
KOKKOS_FORCEINLINE_FUNCTION Word exchange(Word* word, Word value) {
  return __hip_atomic_exchange(word, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

KOKKOS_FORCEINLINE_FUNCTION void add_release(Word* word, Word value) {
  __hip_atomic_fetch_add(word, value, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT);
}

KOKKOS_FORCEINLINE_FUNCTION Word fetch_add_acquire_release(Word* word, Word value) {
  return __hip_atomic_fetch_add(word, value, __ATOMIC_ACQ_REL, __HIP_MEMORY_SCOPE_AGENT);
}

KOKKOS_FORCEINLINE_FUNCTION void release_fence() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "agent");
}

KOKKOS_FORCEINLINE_FUNCTION void raise_relaxed(Word* word, Word value) {
  __hip_atomic_fetch_max(word, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

KOKKOS_FORCEINLINE_FUNCTION void load_pair(const Word* words, Word& first, Word& second) {
  first = load_relaxed(words);
  second = load_relaxed(words + 1);
}
KOKKOS_FORCEINLINE_FUNCTION void store_pair(Word* words, Word first, Word second) {
  store_relaxed(words, first);
  store_relaxed(words + 1, second);
}

KOKKOS_FORCEINLINE_FUNCTION Word load_acquire_system(const Word* word) {
  return __hip_atomic_load(word, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_SYSTEM);
}
KOKKOS_FORCEINLINE_FUNCTION void store_release_system(Word* word, Word value) {
  __hip_atomic_store(word, value, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_SYSTEM);
}

KOKKOS_FORCEINLINE_FUNCTION std::uint64_t nanoseconds(unsigned tick_ns = 10) {
  return tick_ns * static_cast<std::uint64_t>(wall_clock64());
}

KOKKOS_FORCEINLINE_FUNCTION bool polls_again_at_once(unsigned /*polls*/) { return false; }

/// A sleeping wavefront leaves its issue slots to the one that it may be waiting for.
KOKKOS_FORCEINLINE_FUNCTION void back_off(unsigned polls) {
  constexpr unsigned spins = 8192;
  if (polls >= spins) {
    __builtin_amdgcn_s_sleep(16);
  } else {
    __builtin_amdgcn_s_sleep(1);
  }
}
/// A unit of sleep is 64 cycles.
template <unsigned Nanoseconds>
KOKKOS_FORCEINLINE_FUNCTION void doze() {
  __builtin_amdgcn_s_sleep(Nanoseconds / 32);
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T from_here(T value) {
  return value;
}

KOKKOS_FORCEINLINE_FUNCTION void prefetch(const void* /*address*/) {}

KOKKOS_FORCEINLINE_FUNCTION float fast_exp(float x) {
  return __builtin_amdgcn_exp2f(x * 1.44269504F);
}
KOKKOS_FORCEINLINE_FUNCTION float fast_reciprocal(float x) { return __builtin_amdgcn_rcpf(x); }

KOKKOS_FORCEINLINE_FUNCTION int vector_lane() { return static_cast<int>(threadIdx.x); }
KOKKOS_FORCEINLINE_FUNCTION int vector_length() { return static_cast<int>(blockDim.x); }

KOKKOS_FORCEINLINE_FUNCTION int subgroup_lane() {
  return static_cast<int>((threadIdx.y * blockDim.x + threadIdx.x) % Gpu::subgroup_size);
}
KOKKOS_FORCEINLINE_FUNCTION int fresh_subgroup_lane() { return subgroup_lane(); }
KOKKOS_FORCEINLINE_FUNCTION std::uint32_t shuffle(std::uint32_t value, int lane) {
  return __shfl(value, lane, Gpu::subgroup_size);
}
KOKKOS_FORCEINLINE_FUNCTION std::uint32_t shuffle_up(std::uint32_t value, int delta) {
  return __shfl_up(value, delta, Gpu::subgroup_size);
}
KOKKOS_FORCEINLINE_FUNCTION std::uint32_t shuffle_down(std::uint32_t value, int delta) {
  return __shfl_down(value, delta, Gpu::subgroup_size);
}
KOKKOS_FORCEINLINE_FUNCTION std::uint64_t ballot(bool vote) { return __ballot(vote); }
KOKKOS_FORCEINLINE_FUNCTION void subgroup_barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

/// Lanes that take the same branches run in step, so they need no mask.
KOKKOS_FORCEINLINE_FUNCTION void assume_whole_subgroup() {}

KOKKOS_FORCEINLINE_FUNCTION std::uint32_t lanes_shuffle(std::uint64_t /*mask*/, std::uint32_t value,
                                                        int lane) {
  return shuffle(value, lane);
}

KOKKOS_FORCEINLINE_FUNCTION void lanes_barrier(std::uint64_t /*mask*/) { subgroup_barrier(); }

KOKKOS_FORCEINLINE_FUNCTION std::uint64_t lanes_ballot(std::uint64_t /*mask*/, bool vote) {
  return __ballot(vote);
}

// A wavefront runs in lockstep, so its lanes leave a loop together anyway.
KOKKOS_FORCEINLINE_FUNCTION bool active_lanes_agree(bool vote) { return vote; }

KOKKOS_FORCEINLINE_FUNCTION std::uint64_t active_lanes() { return __ballot(1); }

KOKKOS_FORCEINLINE_FUNCTION void* in_scratch(void* address) {
  using InLds = __attribute__((address_space(3))) void*;
  return (void*)(InLds)address;  // NOLINT: only such a cast changes the address space
}

KOKKOS_FORCEINLINE_FUNCTION std::uint32_t scratch_load(const std::uint32_t* word) {
  return __hip_atomic_load(word, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_WORKGROUP);
}
KOKKOS_FORCEINLINE_FUNCTION void scratch_store(std::uint32_t* word, std::uint32_t value) {
  __hip_atomic_store(word, value, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_WORKGROUP);
}
KOKKOS_FORCEINLINE_FUNCTION std::uint32_t scratch_fetch_add(std::uint32_t* word,
                                                            std::uint32_t value) {
  return __hip_atomic_fetch_add(word, value, __ATOMIC_ACQ_REL, __HIP_MEMORY_SCOPE_WORKGROUP);
}

KOKKOS_FORCEINLINE_FUNCTION void team_barrier() { __syncthreads(); }

// The hardware's barrier counts wavefronts, wherever they are.
KOKKOS_FORCEINLINE_FUNCTION void meet() { __syncthreads(); }

// HIP's own counting barriers need the first lane of the first wavefront to reset their word, so a
// thread that comes alone reads an old count. unit_tests/models/vote.pml checks these.

/// Votes go round three counts. A wavefront clears the next while it adds to one, and others may
/// still be reading the third. `place` says which count each adds to next.
struct Votes {
  std::uint32_t counts[3];
  std::uint8_t place[1024 / Gpu::subgroup_size];
};
__device__ __forceinline__ Votes& votes() {
  __shared__ Votes shared;
  return shared;
}
__device__ __forceinline__ std::uint8_t& place_of_wavefront() {
  return votes().place[(threadIdx.y * blockDim.x + threadIdx.x) / Gpu::subgroup_size];
}

KOKKOS_FORCEINLINE_FUNCTION void open_votes() {
  place_of_wavefront() = 0;
  votes().counts[0] = 0;
  __syncthreads();
}

KOKKOS_FORCEINLINE_FUNCTION unsigned count_team_votes(bool vote) {
  const unsigned place = place_of_wavefront();
  const unsigned next = place == 2 ? 0 : place + 1;
  const unsigned own = __builtin_popcountll(ballot(vote));
  if (subgroup_lane() == __builtin_ctzll(active_lanes())) {
    __hip_atomic_fetch_add(&votes().counts[place], own, __ATOMIC_RELAXED,
                           __HIP_MEMORY_SCOPE_WORKGROUP);
    __hip_atomic_store(&votes().counts[next], 0, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
    place_of_wavefront() = next;
  }
  __syncthreads();
  return votes().counts[place];
}

KOKKOS_FORCEINLINE_FUNCTION bool whole_team_votes(bool vote) {
  return count_team_votes(!vote) == 0;
}

KOKKOS_FORCEINLINE_FUNCTION unsigned count_leaving_votes(bool vote) {
  return count_team_votes(vote);
}

}  // namespace Seira::Impl::Device
#endif
