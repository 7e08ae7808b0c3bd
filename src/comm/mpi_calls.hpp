// SPDX-License-Identifier: Apache-2.0
#pragma once

// Starts a job's parts in MPI, for any number of bytes.

#include <Seira/comm/impl/job.hpp>
#include <string>
#include <vector>

namespace Seira::Impl {

std::string mpi_error_text(int code);
void check_mpi(int code, const Call& call);

/// Why a receive failed whose message had `actual` bytes.
std::string wrong_size(const Job& job, const std::string& actual);

/// Whether the MPI library says that it takes pointers to this kind of GPU's memory.
bool mpi_takes_device_memory(const std::string& back_end);

/// `type` times `count` are `bytes`. A transfer that has started no longer needs it.
class Bytes {
 public:
  explicit Bytes(std::int64_t bytes);
  Bytes(const Bytes&) = delete;
  Bytes& operator=(const Bytes&) = delete;
  ~Bytes();

  MPI_Datatype type = MPI_BYTE;
  int count = 1;
};

/// Returns MPI's code. `in` and `out` are dense host memory.
int start_collective(MPI_Comm comm, int rank, int ranks, const Job& job, void* in, void* out,
                     std::vector<MPI_Request>& requests);

}  // namespace Seira::Impl
