// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/comm/communicator.hpp>
#include <memory>
#include <string>

namespace Seira::Impl {

/// A transport whose transfers are work on a stream.
class StreamTransport {
 public:
  StreamTransport() = default;
  StreamTransport(const StreamTransport&) = delete;
  StreamTransport& operator=(const StreamTransport&) = delete;
  virtual ~StreamTransport() = default;

  /// Throws if the transport cannot do the job.
  virtual void check(const Job& job, const Call& call) const = 0;
  /// `in` and `out` are dense device memory.
  virtual void enqueue(Queue& queue, const Job& job, const void* in, void* out,
                       const Call& call) = 0;
  /// Empty unless the transport has failed.
  [[nodiscard]] virtual std::string failure() = 0;
  /// Releases the streams of transfers that will never complete.
  virtual void abort() = 0;
};

/// Collective. Null on all ranks unless NCCL can serve them all.
std::unique_ptr<StreamTransport> open_nccl(MPI_Comm comm, const ConnectionFacts& facts,
                                           Stream& stream, bool wanted, const Call& call);

}  // namespace Seira::Impl
