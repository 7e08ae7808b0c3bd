// SPDX-License-Identifier: Apache-2.0
#pragma once

// MPI's errors, and messages of any number of bytes.

#include <Seira/comm/impl/job.hpp>
#include <Seira/instance/impl/check_hooks.hpp>
#include <string>

namespace Seira::Impl {

std::string mpi_error_text(int code);
void check_mpi(int code, const Call& call);

/// Why a receive failed whose message had so many bytes.
std::string wrong_size(const Job& job, int source, std::int64_t bytes);

/// Hides Seira's own calls of MPI and its own waits, which the checker would take for the
/// application's.
class Unchecked : CheckScope {
 public:
  Unchecked() : CheckScope(checking ? Check::begin_silence() : nullptr) {}
};

/// `type` times `count` are `bytes`. A request that has been made no longer needs it.
class Bytes {
 public:
  /// Well within an `int`, also where MPI counts bytes in one.
  static constexpr std::int64_t most_at_once = 1 << 30;

  explicit Bytes(std::int64_t bytes);
  Bytes(const Bytes&) = delete;
  Bytes& operator=(const Bytes&) = delete;
  ~Bytes();

  MPI_Datatype type = MPI_BYTE;
  int count = 1;
};

}  // namespace Seira::Impl
