// SPDX-License-Identifier: Apache-2.0
#pragma once

// One transfer, from its posting to its completion.
//
// A GPU tells the host that the data is ready through a word in pinned memory, and all GPU work up
// to there is enqueued at the posting. So the progress thread can bring a transfer as far as its
// arrival without a call into the GPU's runtime, which might be waiting for a gated stream.

#include <atomic>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "connection.hpp"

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
  /// For the ranks to compare a collective: its description, and the same negated.
  std::int64_t signature[4] = {};
  /// Takes a message of the wrong size.
  std::unique_ptr<char[]> spill = {};

  /// The transfer is complete, so nothing uses the buffers.
  bool spent = false;

  [[nodiscard]] Words& words() const { return *static_cast<Words*>(block.data()); }
};

/// Parts of transfers that must start in their posting order: connection, direction, peer and tag.
using Channel = std::tuple<const Connection*, int, int, int>;

/// Members need the engine's lock unless they say otherwise.
class Transfer {
 public:
  /// Enqueues the GPU's part, within an `Operation` on `queue`. It needs no lock.
  Transfer(const std::shared_ptr<Connection>& connection, Queue& queue, Job&& job,
           const TransferOptions& options, const Call& call);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() = default;

  enum Parts : std::uint8_t { Nothing, Sends, All };
  /// Starts those of the parts that can start, and adds the lanes of all others to `held`.
  void start(std::vector<Channel>& held, Parts parts);
  /// Looks for the arrival and then the delivery.
  void advance();
  /// Gives up on the transport at shutdown.
  void abandon();

  /// True for just one caller, who must then `deliver`, and needs no lock for either.
  [[nodiscard]] bool claim_delivery() { return !m_claimed && !m_claimed.exchange(true); }
  /// Fills the View from the arrived message; a null queue is the connection's own.
  void deliver(Queue* queue);

  /// Holds a GPU queue until the transfer is complete; false if it is already.
  bool gate(Queue& queue, std::uint64_t* outcome, const Call& call,
            std::unique_lock<std::mutex>& lock);
  [[nodiscard]] bool holds_a_stream() const { return m_gated && !arrived(); }
  [[nodiscard]] bool needs_gpu() const { return m_cargo->streams != nullptr; }

  [[nodiscard]] bool waits_for_data() const noexcept;
  [[nodiscard]] Connection& connection() const { return *m_cargo->connection; }

  /// For a complete transfer. Waits end only with `settle`, so that they find the cargo to release.
  [[nodiscard]] std::shared_ptr<Cargo> unload() { return std::move(m_cargo); }
  void settle() { enter(Settled); }

  // These need no lock.
  [[nodiscard]] bool started() const { return m_stage >= Started; }
  /// All but its receive has started.
  [[nodiscard]] bool under_way() const { return m_under_way || started(); }
  [[nodiscard]] bool arrived() const { return m_stage >= Arrived; }
  [[nodiscard]] bool done() const { return m_stage >= Done; }
  [[nodiscard]] bool settled() const { return m_stage == Settled; }
  /// These two once it has arrived.
  [[nodiscard]] bool failed() const { return !m_error.empty() || m_lost != nullptr; }
  [[nodiscard]] std::string error() const {
    return m_error.empty() ? describe(m_lost.load()) : m_error;
  }
  [[nodiscard]] std::string describe(std::string_view cause) const {
    return Call{m_name, m_label}.describe(cause);
  }
  /// Follows all that the transfer follows, and for NCCL the transfer too.
  [[nodiscard]] const Event& event() const { return m_event; }

  /// For the checker: the transfer's end, and whether on a GPU a wait for it would leave the host
  /// free.
  std::shared_ptr<const Check::Point> end;
  bool gates_on_a_gpu = false;

  const bool on_stream;
  const bool device_wait;
  /// A wait has thrown its error, or will.
  std::atomic<bool> error_seen{false};

 private:
  enum Stage : std::uint8_t { Posted, Ready, Started, Arrived, Done, Settled };
  /// A send, a receive, or a collective with the comparison before it.
  struct Leg {
    bool open = false;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  void enqueue(Queue& queue, const TransferOptions& options, const Call& call);
  void start_send();
  void start_receive();
  void start_collective();
  [[nodiscard]] bool complete(MPI_Request& request);
  void arrive();
  void enter(Stage stage) { m_stage.store(stage, std::memory_order_release); }
  void fail(const std::string& cause);
  void check(int code);

  const char* m_name;
  Label m_label;
  std::shared_ptr<Cargo> m_cargo;
  Event m_event;
  std::atomic<Stage> m_stage{Posted};
  std::atomic<bool> m_claimed{false};
  std::atomic<bool> m_delivery_submitted{false};
  std::atomic<bool> m_under_way{false};
  std::atomic<bool> m_gated{false};
  Leg m_send;
  Leg m_receive;
  Leg m_comparison;
  std::vector<MPI_Request> m_collective;
  std::string m_error;
  /// Why the delivery failed, which may be found after the arrival.
  std::atomic<const char*> m_lost{nullptr};
};

}  // namespace Seira::Impl
