// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/comm/impl/planned_transfer.hpp>
#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

#include "carrier.hpp"
#include "pieces.hpp"
#include "run_builder.hpp"

namespace Seira::Impl {

/// All pieces for one peer form one message. Where kernels on a GPU pack for MPI, the messages are
/// in pinned memory.
class PlannedTransfer {
 public:
  PlannedTransfer(std::shared_ptr<Connection> connection, const Queue& queue, Label label);
  PlannedTransfer(const PlannedTransfer&) = delete;
  PlannedTransfer& operator=(const PlannedTransfer&) = delete;
  virtual ~PlannedTransfer();

  void add(Half half, Piece&& piece, const Call& call);
  /// Makes it an allreduce.
  void reduce(Job&& job, const Call& call);
  const PlanFacts& plan(const Call& call);

  // The rest need it planned.

  /// Throws unless its kernels can now run on the queue.
  void require_usable(const Queue& queue, const Call& call) const;
  /// As the function of that name.
  void take_host_step(Half half, Queue& queue);

  [[nodiscard]] const PlanFacts& facts() const { return m_facts; }
  [[nodiscard]] Carrier& carrier() const { return *m_carrier; }
  [[nodiscard]] const Label& label() const { return m_label; }
  [[nodiscard]] bool runs_on(const Queue& queue) const {
    return queue.stream().asynchronous() == on_gpu &&
           (!on_gpu || queue.stream().device() == connection->device);
  }

  const std::shared_ptr<Connection> connection;
  const bool on_gpu;

 private:
  [[nodiscard]] int agree(const Call& call);
  [[nodiscard]] bool stays_here(const Piece& piece) const;
  void lay_out(const Call& call);
  void choose_way(bool leaves_the_rank, const Call& call);
  void add_stamps(const Call& call);
  /// Within an `Operation` on NCCL's queue.
  void enqueue_on_nccl(const Call& call);

  Label m_label;
  Place m_working;
  Place m_shared;
  unsigned m_tick_ns;
  bool m_by_nccl;

  std::mutex m_mutex;
  std::atomic<bool> m_planned{false};
  Pieces m_pieces;
  std::optional<Job> m_reduction;

  PlanFacts m_facts;
  std::shared_ptr<Carrier> m_carrier;
  std::vector<RunBuilder> m_tables;
  /// The handshake's state, and after it the messages that stay on this rank.
  PooledMemory m_local;
  std::vector<Hop> m_hops;
  /// See `Handshake::stamps`.
  Buffer<Word> m_stamps;
  /// The end of NCCL's latest part. It needs an `OrderedUse`.
  Event m_carried;
};

}  // namespace Seira::Impl
