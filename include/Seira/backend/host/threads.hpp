// SPDX-License-Identifier: Apache-2.0
#pragma once

// Which host thread runs what. Kokkos has no query for being inside a kernel, but the thread that
// launches one on Serial or OpenMP holds the instance's mutex until it ends.

#include <mutex>

namespace Seira::Impl {

/// The system's number of a thread, which is never 0.
using ThreadNumber = int;

/// The thread that holds the mutex now. It is 0 if none does, or if the C library is not glibc.
ThreadNumber holder_of(std::mutex& mutex) noexcept;
bool held_by_caller(std::mutex& mutex) noexcept;

/// Whether the caller is inside any OpenMP region.
bool in_openmp_region() noexcept;
/// Whether OpenMP has started the calling thread for such a region.
bool is_openmp_worker() noexcept;

}  // namespace Seira::Impl
