// SPDX-License-Identifier: Apache-2.0
#pragma once

// The primitives of kernels on the model: a CPU's, with a stop for the scheduler where another
// thread could matter. The call sites tell it which lanes are together, so all are inlined.

#include <Seira/backend/hip/runtime.hpp>
#include <chrono>
#include <thread>

#define Device Cpu
#include_next <Seira/backend/host/device.hpp>
#undef Device

namespace Seira::Impl::Device {

using namespace Cpu;

#define SEIRA_MODEL_AFTER(stop, name)                             \
  template <class... Arguments>                                   \
  [[gnu::always_inline]] inline auto name(Arguments&&... given) { \
    GpuModel::stop();                                             \
    return Cpu::name(given...);                                   \
  }
SEIRA_MODEL_AFTER(before_load, load_relaxed)
SEIRA_MODEL_AFTER(before_load, load_acquire)
SEIRA_MODEL_AFTER(before_load, load_pair)
SEIRA_MODEL_AFTER(before_load, scratch_load)
SEIRA_MODEL_AFTER(before_store, store_relaxed)
SEIRA_MODEL_AFTER(before_store, store_release)
SEIRA_MODEL_AFTER(before_store, store_pair)
SEIRA_MODEL_AFTER(before_store, fetch_add)
SEIRA_MODEL_AFTER(before_store, exchange)
SEIRA_MODEL_AFTER(before_store, add_release)
SEIRA_MODEL_AFTER(before_store, fetch_add_acquire_release)
SEIRA_MODEL_AFTER(before_store, raise_relaxed)
SEIRA_MODEL_AFTER(before_store, scratch_store)
SEIRA_MODEL_AFTER(before_store, scratch_fetch_add)
SEIRA_MODEL_AFTER(look_outside, load_acquire_system)
SEIRA_MODEL_AFTER(look_outside, nanoseconds)
#undef SEIRA_MODEL_AFTER

using GpuModel::active_lanes;
using GpuModel::back_off;
inline constexpr auto lanes_shuffle = GpuModel::shuffle;
inline constexpr auto lanes_ballot = GpuModel::ballot;
inline void lanes_barrier(std::uint64_t mask) { lanes_ballot(mask, false); }

inline int vector_lane() { return static_cast<int>(threadIdx.x); }
inline int vector_length() { return static_cast<int>(blockDim.x); }
inline int subgroup_lane() {
  return static_cast<int>((threadIdx.y * blockDim.x + threadIdx.x) % GpuModel::width);
}
inline int fresh_subgroup_lane() { return subgroup_lane(); }

inline std::uint32_t shuffle(std::uint32_t value, int lane) {
  return lanes_shuffle(GpuModel::all_lanes, value, lane);
}
inline std::uint32_t shuffle_up(std::uint32_t value, int delta) {
  const int own = subgroup_lane();
  return shuffle(value, own >= delta ? own - delta : own);
}
inline std::uint32_t shuffle_down(std::uint32_t value, int delta) {
  const int own = subgroup_lane();
  return shuffle(value, own + delta < GpuModel::width ? own + delta : own);
}
inline std::uint64_t ballot(bool vote) { return lanes_ballot(GpuModel::all_lanes, vote); }
inline void subgroup_barrier() { lanes_barrier(GpuModel::all_lanes); }

inline void team_barrier() { GpuModel::barrier(false); }
inline void meet() { team_barrier(); }
inline bool whole_team_votes(bool vote) { return GpuModel::barrier(!vote) == 0; }
/// These two are CUDA's. unit_tests/models/vote.pml has HIP's.
inline unsigned count_team_votes(bool vote) {
  lanes_ballot(0, true);
  return GpuModel::barrier(vote);
}
inline unsigned count_leaving_votes(bool vote) {
  return lanes_ballot(0, false) != 0 ? ~0U : GpuModel::barrier(vote);
}

}  // namespace Seira::Impl::Device
