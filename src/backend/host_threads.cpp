// SPDX-License-Identifier: Apache-2.0

#include <Seira/backend/host/threads.hpp>

#include <Kokkos_Core.hpp>

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>

namespace Seira::Impl {

#ifdef __GLIBC__

ThreadNumber holder_of(std::mutex& mutex) noexcept {
  return std::atomic_ref(mutex.native_handle()->__data.__owner).load(std::memory_order_relaxed);
}

bool held_by_caller(std::mutex& mutex) noexcept {
  const ThreadNumber holder = holder_of(mutex);
  if (holder == 0) return false;
  thread_local const auto caller = static_cast<ThreadNumber>(syscall(SYS_gettid));
  return holder == caller;
}

#else

ThreadNumber holder_of(std::mutex& /*mutex*/) noexcept { return 0; }
bool held_by_caller(std::mutex& /*mutex*/) noexcept { return false; }

#endif

#ifdef KOKKOS_ENABLE_OPENMP

bool in_openmp_region() noexcept { return omp_get_level() > 0; }

bool is_openmp_worker() noexcept {
  for (int level = omp_get_level(); level > 0; --level) {
    if (omp_get_ancestor_thread_num(level) != 0) return true;
  }
  return false;
}

#else

bool in_openmp_region() noexcept { return false; }
bool is_openmp_worker() noexcept { return false; }

#endif

}  // namespace Seira::Impl
