// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/comm/communicator.hpp>
#include <memory>
#include <mutex>

#include "nccl.hpp"
#include "staging.hpp"
#include "transfer_streams.hpp"

namespace Seira::Impl {

/// The state of a communicator, which its pending transfers share.
class Connection {
 public:
  Connection(Queue& queue, MPI_Comm user_comm, const CommunicatorOptions& options,
             const Call& call);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() { close(); }

  /// Frees all that needs MPI or Kokkos.
  void close() noexcept;

  /// Throws on a job's bad arguments.
  void check(const Job& job, const Call& call) const;

  /// Made with the connection for a GPU instance, and otherwise at the first need.
  [[nodiscard]] TransferStreams& streams(const Call& call);

  MPI_Comm comm = MPI_COMM_NULL;
  ConnectionFacts facts;
  bool device_wait = false;
  bool asked_for_stream_waits = false;
  std::uint64_t timeout_ns = 0;
  std::unique_ptr<StreamTransport> nccl;
  Staging staging;

 private:
  int m_device;
  int m_largest_tag = 0;
  std::once_flag m_streams_made;
  std::unique_ptr<TransferStreams> m_streams;
};

}  // namespace Seira::Impl
