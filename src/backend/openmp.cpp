// SPDX-License-Identifier: Apache-2.0

#include <Seira/backend/openmp/queue.hpp>

#include <future>

namespace Seira::Impl {

#ifdef KOKKOS_ENABLE_OPENMP

// Worker threads share no thread-local state with the thread that opens their region, but they
// inherit its run-time schedule. Kokkos never uses that schedule, so its chunk size carries the
// mark: a rare value plus the nesting level at which the mark was set.
namespace {
constexpr int mark = 0x5E1A00;
constexpr int level_mask = 0xFF;
constexpr int max_threads = 512;  // the size of Kokkos's table of threads
}  // namespace

RegionMark::RegionMark() noexcept {
  omp_sched_t kind{};
  omp_get_schedule(&kind, &m_chunk);
  m_kind = static_cast<int>(kind);
  omp_set_schedule(omp_sched_guided, mark + omp_get_level());
}

RegionMark::~RegionMark() { omp_set_schedule(static_cast<omp_sched_t>(m_kind), m_chunk); }

bool RegionMark::inside_marked_region() noexcept {
  const int level = omp_get_level();
  if (level == 0) return false;
  omp_sched_t kind{};
  int chunk = 0;
  omp_get_schedule(&kind, &chunk);
  return (chunk & ~level_mask) == mark && level > (chunk & level_mask);
}

Kokkos::OpenMP Backend<Kokkos::OpenMP>::create(const InstanceOptions& options, const Call& call) {
  if (options.threads < 0 || options.threads > max_threads) {
    call.fail("threads is " + std::to_string(options.threads) + ", but must be from 0 to " +
              std::to_string(max_threads));
  }
  const int threads = options.threads > 0 ? options.threads : Kokkos::OpenMP().concurrency();
  if (omp_get_level() == 0) return Kokkos::OpenMP(threads);
  // Kokkos ties an instance to the nesting level of its making; a new thread is at level 0.
  return std::async(std::launch::async, [threads] { return Kokkos::OpenMP(threads); }).get();
}

const char* Backend<Kokkos::OpenMP>::launch_obstacle(const Kokkos::OpenMP& exec, bool teams) {
  const int level = omp_get_level();
  if (level <= exec.impl_internal_space_instance()->get_level()) return nullptr;
  if (level == 1 && omp_get_max_active_levels() > 1) return nullptr;
  // Kokkos 4 runs such a kernel on the calling thread, which is sound only without teams.
  if (KOKKOS_VERSION_MAJOR < 5 && !teams) return nullptr;
  return "Kokkos cannot launch on OpenMP from inside this OpenMP region; call from outside it or "
         "from a std::thread, or allow nesting with OMP_MAX_ACTIVE_LEVELS=2";
}

#else

RegionMark::RegionMark() noexcept = default;
RegionMark::~RegionMark() = default;
bool RegionMark::inside_marked_region() noexcept { return false; }

#endif

}  // namespace Seira::Impl
