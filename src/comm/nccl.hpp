// SPDX-License-Identifier: Apache-2.0
#pragma once

// NCCL, or on AMD's GPUs RCCL, which has the same calls.

#include <Seira/comm/impl/connection.hpp>
#include <Seira/comm/impl/handshake.hpp>
#include <memory>
#include <span>
#include <string>

#include "route.hpp"

namespace Seira::Impl {

/// A transport whose transfers are work on a stream. One that waits for another rank for longer
/// than the timeout is aborted, which releases the stream.
class StreamTransport {
 public:
  StreamTransport() = default;
  StreamTransport(const StreamTransport&) = delete;
  StreamTransport& operator=(const StreamTransport&) = delete;
  virtual ~StreamTransport() = default;

  /// Throws if the transport cannot do the job.
  virtual void check(const Job& job, const Call& call) const = 0;

  /// All communicators of a device share it. NCCL's kernels wait for their peers while they hold
  /// the GPU, so on two streams they could start in different orders on two ranks, and deadlock.
  [[nodiscard]] virtual Queue& queue() const = 0;
  /// These two need an `Operation` on that queue, and take dense device memory.
  virtual void enqueue(const Job& job, const void* in, void* out, const Call& call) = 0;
  virtual void enqueue(std::span<const Hop> hops, const Call& call) = 0;

  /// In pinned memory: 0, or a `TransferFault` that is there before the stream is released.
  [[nodiscard]] virtual const Word* fault_word() const = 0;
  [[nodiscard]] Word fault() const { return Device::load_acquire_system(fault_word()); }
};

/// Whether Seira was built with it.
bool has_nccl();
std::string nccl_error_text(int result);

/// Collective. Null on all ranks if it fails on any.
std::shared_ptr<StreamTransport> open_nccl(MPI_Comm comm, const ConnectionFacts& facts, int device,
                                           std::uint64_t timeout_ns, const Call& call);
/// Destroys all of NCCL's communicators, in the order of their making. That is collective, so it
/// cannot happen when a rank happens to drop its last handle. Until then `open_nccl` reuses them.
void close_nccl();

}  // namespace Seira::Impl
