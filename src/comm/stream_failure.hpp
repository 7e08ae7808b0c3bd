// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/impl/failure_log.hpp>
#include <atomic>

#include "transfer.hpp"

namespace Seira::Impl {

/// Tells the host waits that cover a stream's wait for a transfer how that ended.
class StreamFailure final : public FailureSource {
 public:
  StreamFailure(std::shared_ptr<Transfer> transfer, const Call& call)
      : m_transfer(std::move(transfer)) {
    if (m_transfer->on_stream) return;
    m_word = allocate_pooled({MemoryKind::Pinned}, sizeof(std::uint64_t), nullptr, call);
    *outcome() = 0;
  }

  /// For the gate to write; null for NCCL, which has none.
  [[nodiscard]] std::uint64_t* outcome() const {
    return static_cast<std::uint64_t*>(m_word.data());
  }

  [[nodiscard]] bool ended() const {
    return m_transfer->on_stream ? m_transfer->arrived() : read_outcome() != 0;
  }

  void drain(std::vector<Failure>& failures) override {
    // NCCL may release the stream before the engine has seen its fault.
    const Word fault = ended() ? 0 : m_transfer->stream_fault();
    if ((!ended() && fault == 0) || std::exchange(m_drained, true)) return;
    if (fault != 0) {
      m_transfer->error_seen = true;
      failures.push_back({1, m_transfer->describe(explain_transfer_fault(fault))});
    } else if (!m_transfer->arrived() ||
               (!m_transfer->on_stream && read_outcome() == GateTimedOut)) {
      // A gate also opens when an earlier one for the same message has timed out.
      failures.push_back(
          {1, m_transfer->describe(
                  "a stream timed out waiting for the transfer, and went on without it")});
    } else if (m_transfer->failed()) {
      m_transfer->error_seen = true;
      failures.push_back({1, m_transfer->error()});
    }
  }

 private:
  [[nodiscard]] std::uint64_t read_outcome() const {
    return std::atomic_ref(*outcome()).load(std::memory_order_acquire);
  }

  std::shared_ptr<Transfer> m_transfer;
  PooledMemory m_word;
  bool m_drained = false;
};

}  // namespace Seira::Impl
