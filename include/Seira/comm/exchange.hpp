// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/comm/communicator.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

namespace Seira {

/// Sends and receives that are planned once and started many times, such as a halo. One kernel
/// packs all sends, and one unpacks all receives. It keeps its Views alive, and copies of it are
/// the same exchange.
///
/// The first call of `plan`, `start`, `start_stage` or `wait_stage` plans it. That is a collective
/// of the communicator, in which the host waits for all ranks, even those with nothing to send. It
/// throws on every rank if the labels differ, or if a send and its receive do not have the same
/// bytes. Nothing can be added afterwards.
template <ExecutionSpace Exec = Kokkos::DefaultExecutionSpace>
class Exchange {
 public:
  explicit Exchange(const Communicator<Exec>& comm, const Label& label = "exchange")
      : m_instance(comm.instance()),
        m_label(label),
        m_transfer(Impl::make_exchange(comm.impl_connection(), Impl::queue_of(m_instance), label)) {
  }

  // There is no move, so that no handle is ever empty.
  Exchange(const Exchange&) = default;
  Exchange& operator=(const Exchange&) = default;
  ~Exchange() = default;

  /// A View of any rank and layout. The peer may be this rank, or `MPI_PROC_NULL`. Messages with
  /// the same ranks and tag are matched in the order in which they were added.
  template <Sendable View>
    requires ReachableFrom<View, Exec>
  void add_send(const View& view, int to, int tag = 0) const {
    add(Impl::Half::Start, {Impl::Message::of(view), {}, to, tag});
  }

  /// The elements `view(indices(k), ...)`, for each k in turn. The indices are copied at this call,
  /// which is a fence of the communicator's instance.
  template <Sendable View, IndexList Indices>
    requires ReachableFrom<View, Exec> && (View::rank() > 0)
  void add_send(const View& view, const Indices& indices, int to, int tag = 0) const {
    add(Impl::Half::Start, {Impl::Message::of(view), copy_of(indices), to, tag});
  }

  /// No two receives may write the same element, but a receive may write what a send reads.
  template <Receivable View>
    requires ReachableFrom<View, Exec>
  void add_receive(const View& view, int from, int tag = 0) const {
    add(Impl::Half::Wait, {Impl::Message::of(view), {}, from, tag});
  }

  template <Receivable View, IndexList Indices>
    requires ReachableFrom<View, Exec> && (View::rank() > 0)
  void add_receive(const View& view, const Indices& indices, int from, int tag = 0) const {
    add(Impl::Half::Wait, {Impl::Message::of(view), copy_of(indices), from, tag});
  }

  /// Plans it now, unless it is planned already.
  void plan() const { (void)Impl::planned(*m_transfer, {"Exchange::plan", m_label}); }

  /// Packs the sends as an operation of any instance of the device, so later work there may change
  /// them. The first wait or test that finds the messages there unpacks them. If nothing has
  /// unpacked the last start's, the instance first waits for that one.
  [[nodiscard]] Request start(const Instance<Exec>& instance) const {
    return Impl::start_exchange(m_transfer, Impl::queue_of(instance), {"Exchange::start", m_label});
  }

  /// The same as stages of a program, which must run them by turns. The wait fails the run after
  /// the communicator's timeout.
  [[nodiscard]] auto start_stage() const {
    return Impl::TransferStage<Exec, Impl::Half::Start>(m_transfer, m_label);
  }
  [[nodiscard]] auto wait_stage() const {
    return Impl::TransferStage<Exec, Impl::Half::Wait>(m_transfer, m_label);
  }

 private:
  void add(Impl::Half half, Impl::Piece&& piece) const {
    const char* const name =
        half == Impl::Half::Start ? "Exchange::add_send" : "Exchange::add_receive";
    Impl::add_piece(*m_transfer, half, std::move(piece), {name, m_label});
  }

  template <class Indices>
  [[nodiscard]] std::vector<std::int64_t> copy_of(const Indices& indices) const {
    using Index = typename Indices::non_const_value_type;
    const Kokkos::View<Index*, Kokkos::HostSpace> copy(
        Kokkos::view_alloc(Kokkos::WithoutInitializing, "Seira::Exchange::indices"),
        indices.size());
    if (indices.size() > 0) Seira::deep_copy(m_instance, copy, indices, m_label);
    m_instance.fence(m_label);
    return {copy.data(), copy.data() + copy.size()};
  }

  Instance<Exec> m_instance;
  Label m_label;
  std::shared_ptr<Impl::PlannedTransfer> m_transfer;
};

}  // namespace Seira
