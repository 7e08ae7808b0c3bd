// SPDX-License-Identifier: Apache-2.0

#include <Seira/backend/openmp/queue.hpp>

#include <algorithm>
#include <future>

namespace Seira::Impl {

#ifdef KOKKOS_ENABLE_OPENMP

// Worker threads share no thread-local state with the thread that opens their region, but they
// inherit its default allocator. The mark is an allocator that behaves exactly as OpenMP's own
// does, so the application's regions run as they would without it. One that has chosen another
// allocator keeps it, and goes unmarked.
namespace {

constexpr int max_threads = 512;  // the size of Kokkos's table of threads
constexpr int no_level = -1;

/// The nesting level at which the calling thread set the mark.
thread_local int marked_level = no_level;

omp_allocator_handle_t mark() {
  static const omp_allocator_handle_t allocator =
      omp_init_allocator(omp_default_mem_space, 0, nullptr);
  return allocator;
}

}  // namespace

RegionMark::RegionMark() noexcept
    : m_outermost(omp_get_default_allocator() == omp_default_mem_alloc) {
  if (!m_outermost) return;
  marked_level = omp_get_level();
  omp_set_default_allocator(mark());
}

RegionMark::~RegionMark() {
  if (!m_outermost) return;
  marked_level = no_level;
  if (omp_get_default_allocator() == mark()) omp_set_default_allocator(omp_default_mem_alloc);
}

bool RegionMark::inside_marked_region() noexcept {
  return omp_get_level() > std::max(marked_level, 0) && omp_get_default_allocator() == mark();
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
