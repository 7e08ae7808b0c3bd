// SPDX-License-Identifier: Apache-2.0
#pragma once

// The memory that an MPI call names.

#include <mpi.h>

#include <Seira/instance/impl/access.hpp>
#include <cstdint>
#include <vector>

namespace Seira::Impl::MpiCheck {

/// The accesses of one call.
struct Buffers {
  std::vector<Access> accesses;
  /// False if the call may touch less than that.
  bool exact = true;

  /// `count` items, from item `first` of the buffer on. `MPI_IN_PLACE` is no buffer.
  Buffers& add(bool writes, const void* data, std::int64_t count, MPI_Datatype type,
               std::int64_t first = 0);
  /// The input of a gather. In place, the rank's own part of the output is only read.
  Buffers& gather_from(const void* data, int count, MPI_Datatype type) {
    exact = exact && data != MPI_IN_PLACE;
    return add(false, data, count, type);
  }
  /// A part for each of `parts` ranks.
  Buffers& add_parts(bool writes, const void* data, int parts, const int* counts, const int* firsts,
                     MPI_Datatype type);
};

}  // namespace Seira::Impl::MpiCheck
