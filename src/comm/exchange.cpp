// SPDX-License-Identifier: Apache-2.0

// The starts of an exchange that the host makes, outside any program.

#include <Seira/backend/queue.hpp>

#include "engine.hpp"
#include "mpi_calls.hpp"
#include "plan.hpp"

namespace Seira::Impl {
namespace {

/// One thread's part. The steps share a kernel, so that the first start loads all that a wait
/// needs.
struct HandshakeStep {
  enum Kind : std::uint8_t { Open, Await, Close };

  Handshake handshake;
  Kind kind;
  Word round = 0;

  // A fault stays in the handshake's signals, where the host finds it.
  KOKKOS_FUNCTION void operator()(std::int64_t /*index*/) const {
    if (kind == Open) return (void)handshake.open(Handshake::OpenByHost);
    if (kind == Await) return (void)handshake.await(Handshake::OpenByHost);
    if (*handshake.state % Handshake::phases != Handshake::OpenByHost) return;
    handshake.close();
    Device::store_release_system(&handshake.signals->unpacked, round);
  }
};

/// A whole half as one team, for an exchange so small that its launches would be most of its time.
struct SmallHalf {
  static constexpr int threads = 256;
  static constexpr int most_runs = 32;

  Packer<true> packer;
  int units;
  bool awaits;
  HandshakeStep last;

  KOKKOS_FUNCTION void operator()(const Kokkos::TeamPolicy<TransferExec>::member_type& team) const {
    if (awaits && team.team_rank() == 0) (void)last.handshake.await(Handshake::OpenByHost);
    team.team_barrier();
    for (int unit = team.team_rank(); unit < units; unit += threads) packer(unit);
    team.team_barrier();
    if (team.team_rank() == 0) last(0);
  }
};

/// With the threads of the queue, if there is one and the work is worth them.
void pack_on_host(Queue* queue, const Packer<false>& packer, int runs, const Call& call) {
  using Host = Kokkos::DefaultHostExecutionSpace;
  constexpr int runs_worth_threads = 64;
  auto* const stream = queue != nullptr && runs >= runs_worth_threads
                           ? dynamic_cast<StreamOn<Host>*>(&queue->stream())
                           : nullptr;
  if (stream == nullptr || stream->exec().concurrency() == 1 ||
      Backend<Host>::launch_obstacle(stream->exec(), false) != nullptr) {
    for (int run = 0; run < runs; ++run) packer(run);
    return;
  }
  const KernelScope kernel;
  Kokkos::parallel_for("Seira::Exchange::pack",
                       Kokkos::RangePolicy<Host, Kokkos::IndexType<int>>(stream->exec(), 0, runs),
                       packer);
  Backend<Host>::finish(stream->exec(), call.label);
}

class StartedExchange final : public PlannedTransfer, public Pending {
 public:
  StartedExchange(const std::shared_ptr<Connection>& its_connection, const Queue& queue,
                  const Label& its_label)
      : PlannedTransfer(its_connection, queue, its_label) {
    host_timeout = connection->host_timeout;
  }

  /// Returns all of the posting but its `pending`.
  Posting start(Queue& queue, const Call& call) {
    (void)plan(call);
    for (;;) {
      require_usable(queue, call);
      if (const Round last = m_started; m_unpacking < last) {
        const Unchecked unchecked;
        if (!order_before(last, queue, call)) wait_on_host(*this, last, call);
      }
      const OrderedUse use(queue, {facts().order}, call);
      queue.refuse_capture(call);
      const std::lock_guard lock(m_mutex);
      // Another thread may have started it meanwhile.
      if (m_unpacking == m_started) return start_round(queue, call);
    }
  }

  [[nodiscard]] bool settled(Round round) const override {
    return is_unpacked(round) || fault(round) != 0;
  }

  void poll(Round round, bool& /*driven*/) override {
    pump(carrier());
    if (m_unpacking >= round || !can_unpack(round) || fault(round) != 0) return;
    const Call call{"Exchange::start", label()};
    const Unchecked unchecked;
    if (!on_gpu) return unpack(round, nullptr, call);
    TransferStreams& streams = connection->streams(call);
    Queue& queue = facts().handshake.asks_host ? streams.prompt() : streams.waiting();
    const OrderedUse use(queue, {facts().order}, call);
    queue.coverage() = {};
    unpack(round, &queue, call);
  }

  void require_sound_gpu() const override {
    if (on_gpu && !finalized()) (void)facts().order->is_idle();
  }

  [[nodiscard]] bool waits_for_data(Round round) const override {
    return !facts().handshake.asks_host || carrier().host_starts() < round ||
           carrier().host_arrivals() >= round;
  }

  [[nodiscard]] std::string describe_wait() const override {
    const Word awaited = Device::load_relaxed(&carrier().signals().awaited);
    return carrier().describe("it waits for rank " + std::to_string(static_cast<int>(awaited) - 1));
  }

  Received conclude(Round round, const Label& /*label*/) override {
    if (!is_unpacked(round)) throw Error(carrier().describe(explain_transfer_fault(fault(round))));
    // The messages of a launch that has failed are not to be trusted.
    const Source source = source_of(round);
    source.coverage.throw_failures(source.time);
    return {MPI_PROC_NULL, 0};
  }

  [[nodiscard]] bool order_before(Round round, Queue& queue, const Call& call) override {
    if (!runs_on(queue) || is_unpacked(round)) return false;
    if (!(on_gpu && connection->device_wait)) {
      Engine::get().require_thread(call);
      poll_until(
          *this, round, call, [this] { pump(carrier()); },
          [&] { return can_unpack(round) || fault(round) != 0; });
    }
    if (fault(round) != 0) return false;
    const OrderedUse use(queue, {facts().order}, call);
    queue.refuse_capture(call);
    unpack(round, &queue, call);
    if (!on_gpu) return false;
    queue.coverage().add(source_of(round).coverage);
    queue.coverage().add(carrier().failures, 1);
    return true;
  }

 private:
  /// The launches that a start follows.
  struct Source {
    Round round = 0;
    Coverage coverage = {};
    Time time = 0;
  };

  /// Only the latest start's is kept, since the next start follows it.
  [[nodiscard]] Source source_of(Round round) {
    if (!on_gpu) return {};
    const std::lock_guard lock(m_source_mutex);
    return m_source.round == round ? m_source : Source();
  }

  [[nodiscard]] bool is_unpacked(Round round) const {
    return Device::load_acquire_system(&carrier().signals().unpacked) >= round;
  }
  /// Whether the kernel that unpacks it would not have to wait for the host.
  [[nodiscard]] bool can_unpack(Round round) const {
    return !facts().handshake.asks_host || carrier().host_arrivals() >= round;
  }

  /// Messages that arrived before MPI was finalized can still be unpacked.
  [[nodiscard]] Word fault(Round round) const {
    const Word ended = word_of(TransferFault::Finalized);
    const Word fault = carrier().fault();
    return fault == ended && !finalized() && !carrier().nccl && can_unpack(round) ? 0 : fault;
  }

  Posting start_round(Queue& queue, const Call& call) {
    const ToolRegion region(call);
    if (checking) {
      // A report may be thrown, so this comes before all that is submitted.
      Check::follow(queue, m_end);
      (void)CheckScope(queue, call,
                       [&](Uses& uses) { uses.exact = facts().table(Half::Start).accesses; });
      m_end = Check::transfer(queue, call, facts().table(Half::Wait).accesses, false, {});
    }
    const Unchecked unchecked;
    submit(Half::Start, false, 0, &queue, call);
    const Round round = ++m_started;
    if (on_gpu) {
      const std::lock_guard lock(m_source_mutex);
      m_source = {round, queue.coverage(), current_time()};
    }
    if (facts().host_step != nullptr) take_host_step(Half::Start, queue);
    return {{}, round, m_end, true};
  }

  /// Unless that has been done. A null queue is the calling thread.
  void unpack(Round round, Queue* queue, const Call& call) {
    const std::lock_guard lock(m_mutex);
    if (m_unpacking >= round) return;
    if (carrier().nccl) take_host_step(Half::Wait, *queue);
    submit(Half::Wait, carrier().nccl || !can_unpack(round), round, queue, call);
    m_unpacking = round;
  }

  /// Awaits the messages if it `awaits`, packs or unpacks them, and opens or closes the handshake.
  void submit(Half half, bool awaits, Round round, Queue* queue, const Call& call) const {
    const Handshake::Phase phase = half == Half::Start ? Handshake::Closed : Handshake::OpenByHost;
    const HandshakeStep last{
        facts().handshake, half == Half::Start ? HandshakeStep::Open : HandshakeStep::Close, round};
    const int runs = facts().table(half).count;
    if (!on_gpu) {
      pack_on_host(queue, facts().packer<false>(half, phase), runs, call);
      return last(0);
    }
    const Packer<true> packer = facts().packer<true>(half, phase);
    if (std::max(facts().table(Half::Start).count, facts().table(Half::Wait).count) <=
        SmallHalf::most_runs) {
      const TransferExec& exec = static_cast<StreamOn<TransferExec>&>(queue->stream()).exec();
      return LaunchGuard<SmallHalf>::run(connection->device, [&] {
        Kokkos::parallel_for(
            "Seira::Exchange::pack",
            Kokkos::TeamPolicy<TransferExec, Kokkos::LaunchBounds<SmallHalf::threads>>(
                exec, 1, SmallHalf::threads),
            SmallHalf{packer, runs * gpu_run_words, awaits, last});
      });
    }
    if (awaits)
      launch_on(*queue, "Seira::Exchange::handshake", 1,
                HandshakeStep{facts().handshake, HandshakeStep::Await}, call);
    if (runs > 0)
      launch_on(*queue, "Seira::Exchange::pack", std::int64_t{runs} * gpu_run_words, packer, call);
    launch_on(*queue, "Seira::Exchange::handshake", 1, last, call);
  }

  /// Taken after an `OrderedUse`, where there is one.
  std::mutex m_mutex;
  std::atomic<Round> m_started{0};
  /// The latest round whose unpacking has been submitted.
  std::atomic<Round> m_unpacking{0};
  std::shared_ptr<const Check::Point> m_end;
  std::mutex m_source_mutex;
  Source m_source;
};

}  // namespace

std::shared_ptr<PlannedTransfer> make_exchange(const std::shared_ptr<Connection>& connection,
                                               Queue& queue, const Label& label) {
  check_callable(&queue, {"Exchange", label});
  return std::make_shared<StartedExchange>(connection, queue, label);
}

Request start_exchange(const std::shared_ptr<PlannedTransfer>& exchange, Queue& queue,
                       const Call& call) {
  check_callable(&queue, call);
  const auto own = std::static_pointer_cast<StartedExchange>(exchange);
  Posting posting = own->start(queue, call);
  posting.pending = own;
  return Request(std::move(posting));
}

}  // namespace Seira::Impl
