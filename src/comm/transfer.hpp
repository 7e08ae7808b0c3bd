// SPDX-License-Identifier: Apache-2.0
#pragma once

// One transfer, from its posting to its completion.
//
// A GPU tells the host that the data is ready through a word in pinned memory, and all GPU work up
// to there is enqueued at the posting. So the progress thread can bring a transfer as far as its
// arrival without a call into the GPU's runtime, which might be waiting for a gated stream.

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "collective.hpp"
#include "pending.hpp"

namespace Seira::Impl {

/// All that a transfer holds until it is complete. Dropping it may wait for a GPU.
struct Cargo {
  Cargo(std::shared_ptr<Connection> its_connection, Job&& its_job)
      : connection(std::move(its_connection)), job(std::move(its_job)) {}
  Cargo(const Cargo&) = delete;
  Cargo& operator=(const Cargo&) = delete;
  ~Cargo() {
    if (!spent) return;
    connection->staging.give_back(std::move(out.dense));
    connection->staging.give_back(std::move(in.dense));
  }

  /// Where the transport finds a message: in its View, or in `dense`.
  struct Wire {
    void* data = nullptr;
    Staging::Buffer dense;
  };
  struct Words {
    std::uint64_t ready;      ///< by the GPU: the transfer may start
    std::uint64_t arrived;    ///< by the host: the transport is done
    std::uint64_t delivered;  ///< by the GPU: the View is filled
    std::uint64_t gate;       ///< by the GPU: the outcome of the gate before that
  };

  std::shared_ptr<Connection> connection;
  Job job;
  Wire in = {};
  Wire out = {};
  /// Null where no GPU is involved.
  TransferStreams* streams = nullptr;
  PooledMemory block = {};
  std::optional<Collective> collective = {};
  /// Takes a message of the wrong size.
  std::unique_ptr<char[]> spill = {};

  /// The transfer is complete, so nothing uses the buffers.
  bool spent = false;

  [[nodiscard]] Words& words() const { return *static_cast<Words*>(block.data()); }
};

/// Transfers that must start in their posting order: those of one connection that send to one peer
/// with one tag, or its collectives, whose peer is `MPI_PROC_NULL`.
using Lane = std::tuple<const Connection*, int, int>;

class Traffic;

/// Members need the engine's lock, except for those of `Pending` and those that say so.
class Transfer final : public Pending, public std::enable_shared_from_this<Transfer> {
 public:
  /// Enqueues the GPU's part, within an `Operation` on `queue`. It needs no lock. Without a queue,
  /// the job is of host memory that is ready, and goes through MPI.
  Transfer(const std::shared_ptr<Connection>& connection, Queue* queue, Job&& job,
           const TransferOptions& options, const Call& call);

  [[nodiscard]] bool settled(Round /*round*/) const override { return m_stage == Settled; }
  void poll(Round round, bool& driven) override;
  void require_sound_gpu() const override { (void)m_event.ready(); }
  [[nodiscard]] bool waits_for_data(Round round) const override;
  [[nodiscard]] std::string describe_wait() const override;
  Received conclude(Round round, const Label& label) override;
  [[nodiscard]] bool order_before(Round round, Queue& queue, const Call& call) override;

  /// Goes as far as it can. False if it then sleeps, until the traffic has news for it.
  [[nodiscard]] bool advance(Traffic& traffic);
  /// These three are that news: its message, MPI's failure to look for one, and a request's end.
  void take(const Envelope& envelope) { m_envelope = envelope; }
  void lose_message(int code);
  void end_request(int code);
  /// Gives up on the transport at shutdown.
  void abandon(Traffic& traffic);

  /// Has the connection's own stream fill the View, if the message has arrived and no one else has
  /// taken that on. It needs no lock.
  void try_to_deliver() noexcept;

  /// Holds a GPU queue until the transfer is complete; false if it is already.
  bool gate(Traffic& traffic, Queue& queue, std::uint64_t* outcome, const Call& call,
            std::unique_lock<std::mutex>& lock);
  [[nodiscard]] bool needs_gpu() const { return m_cargo->streams != nullptr; }
  /// The device whose memory MPI is given, or -1.
  [[nodiscard]] int direct_device() const { return m_direct_device; }
  [[nodiscard]] bool receives() const { return m_receives; }
  [[nodiscard]] const Job& job() const { return m_cargo->job; }
  [[nodiscard]] Connection& connection() const { return *m_cargo->connection; }

  /// For a complete transfer. Waits end only with `settle`, so that they find the cargo to release.
  [[nodiscard]] std::shared_ptr<Cargo> unload() { return std::move(m_cargo); }
  void settle() { enter(Settled); }

  // These need no lock.
  /// Its send has started, or its collective is complete.
  [[nodiscard]] bool under_way() const { return m_under_way || m_stage >= Started; }
  [[nodiscard]] bool arrived() const { return m_stage >= Arrived; }
  [[nodiscard]] bool done() const { return m_stage >= Done; }
  /// The fault of NCCL, which fails all its transfers that have not arrived; or 0.
  [[nodiscard]] Word stream_fault() const { return m_nccl ? m_nccl->fault() : 0; }
  /// These two once it has arrived.
  [[nodiscard]] bool failed() const { return !m_error.empty() || m_lost != nullptr; }
  [[nodiscard]] std::string error() const {
    return m_error.empty() ? describe(m_lost.load()) : m_error;
  }
  [[nodiscard]] std::string describe(std::string_view cause) const {
    return Call{m_name, m_label}.describe(cause);
  }

  /// Its place in the `Traffic`.
  struct Standing {
    std::size_t index = 0;
    bool awake = false;
    bool has_turn = false;
    Transfer* next_in_lane = nullptr;
  } standing;
  std::optional<Lane> lane;

  const bool on_stream;
  /// A wait has thrown its error, or will.
  std::atomic<bool> error_seen{false};

 private:
  enum Stage : std::uint8_t { Posted, Ready, Started, Arrived, Done, Settled };

  void enqueue(Queue& queue, const TransferOptions& options, const Call& call);
  /// False while it must be looked at again without news.
  [[nodiscard]] bool start(Traffic& traffic);
  void start_send(Traffic& traffic);
  void start_receive(Traffic& traffic);
  void watch(Traffic& traffic, int code, MPI_Request request);
  void arrive(Traffic& traffic);
  /// True for just one caller, who must then `deliver`.
  [[nodiscard]] bool claim_delivery() { return !m_claimed && !m_claimed.exchange(true); }
  /// Fills the View from the arrived message; a null queue is the connection's own.
  void deliver(Queue* queue);
  void enter(Stage stage) { m_stage.store(stage, std::memory_order_release); }
  void fail(const std::string& cause);

  const char* m_name;
  Label m_label;
  const bool m_device_wait;
  const int m_to;
  const int m_from;
  const int m_tag;
  int m_direct_device = -1;
  std::shared_ptr<Cargo> m_cargo;
  /// Follows all that the transfer follows, and for NCCL the transfer too.
  Event m_event;
  std::shared_ptr<const StreamTransport> m_nccl;
  std::atomic<Stage> m_stage{Posted};
  std::atomic<bool> m_claimed{false};
  std::atomic<bool> m_delivery_submitted{false};
  std::atomic<bool> m_under_way{false};
  bool m_gated = false;
  /// What it has yet to start.
  bool m_sends = false;
  bool m_receives = false;
  bool m_collects = false;
  std::optional<Envelope> m_envelope;
  int m_open_requests = 0;
  Received m_received;
  std::string m_error;
  /// Why the delivery failed, which may be found after the arrival.
  std::atomic<const char*> m_lost{nullptr};
};

}  // namespace Seira::Impl
