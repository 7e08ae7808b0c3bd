// SPDX-License-Identifier: Apache-2.0
#pragma once

// A model of a GPU's processors. Each thread of a team is a fiber, which stops before every atomic
// access, collective and barrier, and a seeded scheduler picks who goes on. Memory is sequentially
// consistent, so the model finds faults of logic, widths and progress, but no missing fence.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

// NOLINTBEGIN(readability-identifier-naming): a GPU compiler's names
struct dim3 {
  dim3(unsigned along_x = 1, unsigned along_y = 1) : x(along_x), y(along_y) {}
  unsigned x;
  unsigned y;
};
inline thread_local dim3 threadIdx{0, 0};
inline thread_local dim3 blockDim;
// NOLINTEND(readability-identifier-naming)

namespace GpuModel {

inline constexpr int width = SEIRA_MODEL_WIDTH;
inline constexpr std::uint64_t all_lanes = ~std::uint64_t{0} >> (64 - width);
inline constexpr std::size_t shared_bytes = std::size_t{48} << 10;

struct Schedule {
  unsigned seed = 0;
  /// The runtime says that 4 teams fit, so fewer stand for a GPU that is busy with other work.
  int resident_teams = 4;
  /// Whether a subgroup's lanes advance together, and those that leave a wait stay behind until all
  /// have left it, as on AMD. Otherwise each lane advances by itself, as on NVIDIA.
  bool lock_step = false;
};
/// For later launches.
inline Schedule schedule;

/// Whether the caller is a stream's thread.
inline thread_local bool on_gpu = false;

/// Calls `thread(team)` on every thread of a kernel. Returns what went wrong, if anything did.
std::string run_teams(const Schedule& how, int teams, dim3 shape, std::size_t scratch,
                      const std::function<void(int)>& thread);

// Outside `run_teams` these act as for a team of one thread.

/// Before a read that may be a poll, and before what another thread may be waiting for.
void before_load();
void before_store();
/// After a failed poll, with the count of this wait's polls so far.
void back_off(unsigned polls);
/// Says that the caller is waiting for something outside the kernel, such as the time.
void look_outside();

/// The lanes that make this call together.
std::uint64_t active_lanes();
/// Both wait for the lanes of `mask`. An empty mask stands for those that have not ended.
std::uint32_t shuffle(std::uint64_t mask, std::uint32_t value, int source);
std::uint64_t ballot(std::uint64_t mask, bool vote);
/// Waits for the team's threads that have not ended, and counts their votes.
unsigned barrier(bool vote);

}  // namespace GpuModel
