// SPDX-License-Identifier: Apache-2.0
#pragma once

#if defined(SEIRA_WITH_RCCL)
#include <rccl/rccl.h>
#elif defined(SEIRA_WITH_NCCL)
#include <nccl.h>
#endif

#ifdef SEIRA_WITH_NCCL
#include <atomic>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include "nccl.hpp"
#include "transfer_streams.hpp"

namespace Seira::Impl {

/// The life of one of NCCL's communicators. It is a nonblocking one, since only that can be aborted
/// while a call is under way. A thread of its own watches it, since an abort may wait for the GPU.
class NcclComm {
 public:
  /// Returns once all ranks have joined, or with a fault.
  NcclComm(const Instance<TransferExec>& line, const ncclUniqueId& id, const ConnectionFacts& facts,
           std::uint64_t timeout_ns, const Call& call);
  NcclComm(const NcclComm&) = delete;
  NcclComm& operator=(const NcclComm&) = delete;
  ~NcclComm() { close(); }

  using Calls = std::function<ncclResult_t(ncclComm_t comm, Gpu::NativeStream stream)>;
  /// Enqueues the calls as one group, within an `Operation` on `queue()`.
  void enqueue(const Calls& calls, const Call& call);

  void set_timeout(std::uint64_t timeout_ns) { m_timeout_ns = timeout_ns; }
  /// The first fault stays, and has the communicator aborted.
  void fail(Word fault);
  /// Waits for its work and for the other ranks, but no longer than the timeout.
  void close() noexcept;

  [[nodiscard]] Queue& queue() const { return *m_queue; }
  [[nodiscard]] Word* fault_word() const { return static_cast<Word*>(m_words.data()); }

 private:
  /// The stream counts the starts and the ends of groups here, so it is odd during a group.
  [[nodiscard]] Word* progress_word() const { return fault_word() + 1; }
  [[nodiscard]] Word fault() const { return Device::load_acquire_system(fault_word()); }
  void mark_progress(const Call& call);
  /// Waits for a call that NCCL is finishing on another thread. False after a fault.
  bool complete(ncclResult_t result);
  void watch(const std::stop_token& stop);
  void abort_if_failed();

  std::optional<Instance<TransferExec>> m_line;
  Queue* m_queue;
  int m_device;
  std::atomic<std::uint64_t> m_timeout_ns;
  PooledMemory m_words;
  Word m_marks = 0;
  /// Held during NCCL's calls, but never during a launch, which may wait for the stream.
  std::mutex m_mutex;
  ncclComm_t m_comm = nullptr;
  std::jthread m_watcher;
};

}  // namespace Seira::Impl
#endif
