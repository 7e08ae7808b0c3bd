// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/comm/concepts.hpp>
#include <Seira/comm/impl/connection.hpp>
#include <Seira/comm/impl/transfer_stages.hpp>
#include <Seira/comm/options.hpp>
#include <Seira/comm/request.hpp>
#include <Seira/instance/make_view.hpp>

#include <memory>
#include <utility>

namespace Seira {

/// Transfers that start after the work already on an instance. Posting one does not block the host,
/// unless `blocking()`. Views may have any rank and layout: elements travel in the order of their
/// indices, the last one fastest, and both sides must have the same number of bytes. Messages with
/// the same ranks and tag keep their posting order, and so do collectives, which all ranks must
/// post in the same order. A peer may be `MPI_PROC_NULL`. Copies share one communicator.
template <ExecutionSpace Exec = Kokkos::DefaultExecutionSpace>
class Communicator {
 public:
  using execution_space = Exec;

  /// Collective over `comm`, of which it keeps a private duplicate. The host waits for the other
  /// ranks, and may wait for the whole GPU.
  Communicator(const Instance<Exec>& instance, MPI_Comm comm,
               const CommunicatorOptions& options = {})
      : m_instance(instance),
        m_connection(Impl::open_connection(Impl::queue_of(instance), comm, options,
                                           {"Communicator", instance.label()})) {}

  // There is no move, so that no handle is ever empty.
  Communicator(const Communicator&) = default;
  Communicator& operator=(const Communicator&) = default;
  ~Communicator() = default;

  [[nodiscard]] const Instance<Exec>& instance() const noexcept { return m_instance; }
  [[nodiscard]] int rank() const noexcept { return Impl::facts_of(*m_connection).rank; }
  [[nodiscard]] int size() const noexcept { return Impl::facts_of(*m_connection).size; }
  /// The one that the ranks agreed on.
  [[nodiscard]] Transport transport() const noexcept {
    return Impl::facts_of(*m_connection).transport;
  }
  /// True without `MPI_THREAD_MULTIPLE`: each call then holds the host until its data is ready, and
  /// transfers go on only during Seira's communication calls.
  [[nodiscard]] bool blocking() const noexcept { return Impl::facts_of(*m_connection).blocking; }
  /// Whether point-to-point calls give device memory to the transport directly.
  [[nodiscard]] bool gpu_aware() const noexcept { return Impl::facts_of(*m_connection).gpu_aware; }

  /// The same communicator, but its calls follow the work on `other`, which is a host instance or
  /// one of the same GPU.
  template <ExecutionSpace Other>
  [[nodiscard]] Communicator<Other> on(const Instance<Other>& other) const {
    Impl::require_same_device(*m_connection, Impl::queue_of(other),
                              {"Communicator::on", other.label()});
    return Communicator<Other>(other, m_connection);
  }

  /// Like each call below, it starts after the work already on the instance, and the host does not
  /// wait.
  template <Sendable View>
  [[nodiscard]] Request isend(const View& view, int to, int tag = 0,
                              const TransferOptions& options = {}) const {
    return post({.name = "Communicator::isend",
                 .kind = Job::PointToPoint,
                 .in = Message::of(view),
                 .to = to,
                 .tag = tag,
                 .one_sided = true},
                options);
  }

  /// Here and in `sendrecv`, `from` may be `any_source`.
  template <Receivable View>
  [[nodiscard]] Request irecv(const View& view, int from, int tag = 0,
                              const TransferOptions& options = {}) const {
    return post({.name = "Communicator::irecv",
                 .kind = Job::PointToPoint,
                 .out = Message::of(view),
                 .from = from,
                 .tag = tag,
                 .one_sided = true},
                options);
  }

  /// Here and below, the Views may overlap.
  template <Sendable In, Receivable Out>
  [[nodiscard]] Request sendrecv(const In& in, int to, const Out& out, int from, int tag = 0,
                                 const TransferOptions& options = {}) const {
    return post({"Communicator::sendrecv", Job::PointToPoint, Message::of(in), Message::of(out), to,
                 from, tag},
                options);
  }

  template <Sendable In, Receivable<In> Out>
    requires Reducible<typename Out::value_type>
  [[nodiscard]] Request allreduce(const In& in, const Out& out,
                                  Reduction reduction = Reduction::Sum,
                                  const TransferOptions& options = {}) const {
    return post(Job::reducing<typename Out::value_type>("Communicator::allreduce", Message::of(in),
                                                        Message::of(out), reduction),
                options);
  }

  /// The same as a stage of programs on this device. Making the stage is collective, and the host
  /// waits for the other ranks.
  template <Sendable In, Receivable<In> Out>
    requires Reducible<typename Out::value_type> && ReachableFrom<In, Exec> &&
             ReachableFrom<Out, Exec>
  [[nodiscard]] auto allreduce_stage(const In& in, const Out& out,
                                     Reduction reduction = Reduction::Sum,
                                     const Label& label = "") const {
    const Label name = label.impl_or_else(out.label());
    const auto plan = Impl::plan_allreduce(
        m_connection, Impl::queue_of(m_instance),
        Job::reducing<typename Out::value_type>("Communicator::allreduce_stage", Message::of(in),
                                                Message::of(out), reduction),
        name);
    return Impl::chain(Impl::TransferStage<Exec, Impl::Half::Start>(plan, name),
                       Impl::TransferStage<Exec, Impl::Half::Wait>(plan, name));
  }

  /// The same for variables of the host, which waits for the result, as it does for that of any
  /// reduction into a variable. It does not wait for the instance.
  template <Reducible T>
  void allreduce(const T& in, T& out, Reduction reduction = Reduction::Sum,
                 const Label& label = "") const {
    const Impl::Call call{"Communicator::allreduce", label};
    if (T own = in;
        Impl::reduce_at_once(*m_connection, &own, sizeof(T), Impl::join_of<T>(reduction), call)) {
      out = own;
      return;
    }
    // The transfer owns its memory, since it would outlive a wait that throws.
    const auto value = std::make_shared<T>(in);
    const Message message = Message::of_values(value, 1);
    Impl::complete_on_host(m_connection, Job::reducing<T>(call.name, message, message, reduction),
                           call);
    out = *value;
  }

  template <Receivable View>
  [[nodiscard]] Request broadcast(const View& view, int root,
                                  const TransferOptions& options = {}) const {
    Job job{.name = "Communicator::broadcast", .kind = Job::Broadcast, .from = root};
    (root == rank() ? job.in : job.out) = Message::of(view);
    return post(std::move(job), options);
  }

  /// `out` gets each rank's `in`, one after another.
  template <Sendable In, Receivable<In> Out>
  [[nodiscard]] Request allgather(const In& in, const Out& out,
                                  const TransferOptions& options = {}) const {
    return post({"Communicator::allgather", Job::Allgather, Message::of(in), Message::of(out)},
                options);
  }

  /// The same where rank r has `counts[r]` elements.
  template <Sendable In, Receivable<In> Out, CountsByRank Counts>
  [[nodiscard]] Request allgatherv(const In& in, const Out& out, const Counts& counts,
                                   const TransferOptions& options = {}) const {
    return post({.name = "Communicator::allgatherv",
                 .kind = Job::Allgatherv,
                 .in = Message::of(in),
                 .out = Message::of(out),
                 .received = Impl::widened(counts)},
                options);
  }

  /// Both Views have `size()` equal parts. Part r of `in` goes to rank r, and part r of `out` comes
  /// from it.
  template <Sendable In, Receivable<In> Out>
  [[nodiscard]] Request alltoall(const In& in, const Out& out,
                                 const TransferOptions& options = {}) const {
    return post({"Communicator::alltoall", Job::Alltoall, Message::of(in), Message::of(out)},
                options);
  }

  /// The same where part r of `in` has `sent[r]` elements, and part r of `out` has `received[r]`.
  template <Sendable In, CountsByRank SentCounts, Receivable<In> Out, CountsByRank ReceivedCounts>
  [[nodiscard]] Request alltoallv(const In& in, const SentCounts& sent, const Out& out,
                                  const ReceivedCounts& received,
                                  const TransferOptions& options = {}) const {
    return post({.name = "Communicator::alltoallv",
                 .kind = Job::Alltoallv,
                 .in = Message::of(in),
                 .out = Message::of(out),
                 .sent = Impl::widened(sent),
                 .received = Impl::widened(received)},
                options);
  }

  /// Completes once every rank's instance has reached its barrier.
  [[nodiscard]] Request barrier(const TransferOptions& options = {}) const {
    return post({"Communicator::barrier", Job::Barrier}, options);
  }

  /// For `Exchange`.
  [[nodiscard]] const std::shared_ptr<Impl::Connection>& impl_connection() const noexcept {
    return m_connection;
  }

 private:
  template <ExecutionSpace Other>
  friend class Communicator;
  using Job = Impl::Job;
  using Message = Impl::Message;

  Communicator(const Instance<Exec>& instance, std::shared_ptr<Impl::Connection> connection)
      : m_instance(instance), m_connection(std::move(connection)) {}

  [[nodiscard]] Request post(Job&& job, const TransferOptions& options) const {
    return Impl::post(m_connection, Impl::queue_of(m_instance), std::move(job), options);
  }

  Instance<Exec> m_instance;
  std::shared_ptr<Impl::Connection> m_connection;
};

}  // namespace Seira
