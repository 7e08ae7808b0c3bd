// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

namespace Seira::Impl {

/// Whether MPI, as it is running now, takes pointers to the memory of this Kokkos back end. In
/// doubt the answer is no, which costs only speed.
bool mpi_takes_device_memory(const std::string& back_end);

}  // namespace Seira::Impl
