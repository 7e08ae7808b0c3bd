// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/comm/impl/connection.hpp>
#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
#include <set>

#include "inbox.hpp"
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

  /// Frees all that needs MPI. The streams stay, since an exchange may yet be unpacked.
  void close() noexcept;
  /// MPI still has messages of it, so `close` leaves its communicators alone.
  void keep_for_good() noexcept { m_kept = true; }

  /// These throw on bad arguments.
  void check(const Job& job, const Call& call) const;
  void check_peer(int peer, const Call& call) const;
  void check_tag(int tag, const Call& call) const;
  void check_device(const Message& message, const Call& call) const;

  /// Made with the connection for a GPU instance, and otherwise at the first need.
  [[nodiscard]] TransferStreams& streams(const Call& call);

  /// Takes the next tag of `sized_comm` that no planned transfer has here: after the given one, or
  /// else after the last that the process took. Tags go round, so that a message which a failed run
  /// never received is not taken for one of a later transfer. That may be on another communicator,
  /// since UCX keeps such a message for the next one that gets the same context.
  [[nodiscard]] int take_tag(std::optional<int> after, const Call& call);
  void give_back_tag(int tag);

  /// For sends and receives, whose messages are probed for, and for MPI's collectives.
  MPI_Comm comm = MPI_COMM_NULL;
  /// For messages whose size both sides know, which are received without a probe.
  MPI_Comm sized_comm = MPI_COMM_NULL;
  static constexpr int collective_tag = 0;

  const int device;
  ConnectionFacts facts;
  /// How many of its ranks use this rank's GPU.
  int ranks_on_device = 1;
  bool device_wait = false;
  bool asked_for_stream_waits = false;
  bool checks_collectives = true;
  bool self_by_transport = false;
  std::uint64_t timeout_ns = 0;
  /// 0 is none.
  std::chrono::nanoseconds host_timeout{0};
  std::shared_ptr<StreamTransport> nccl;
  Staging staging;
  /// Its collectives through MPI that are posted and not complete.
  std::atomic<int> open_collectives{0};
  /// Under the engine's lock.
  Inbox inbox;

 private:
  void check_parts(const Job& job, const Call& call) const;

  int m_largest_tag = 0;
  bool m_kept = false;
  std::once_flag m_streams_made;
  std::unique_ptr<TransferStreams> m_streams;
  std::mutex m_tags_mutex;
  std::set<int> m_tags;
};

}  // namespace Seira::Impl
