// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/instance.hpp>
#include <Seira/ordered/impl/mailbox_slots.hpp>
#include <Seira/ordered/member.hpp>

#include <concepts>
#include <cstdint>

namespace Seira {

/// Passes small values between the blocks of one launch or ordered stage, in one trip through
/// memory: each travels as a `Packet` whose tag names its producer. It orders its own values alone.
/// Any thread may call `put` and `get`, and every bit pattern is a legal value.
///
/// A mailbox belongs to the instance that it was made on, and serves any number of launches and
/// stages there without being cleared: a value from an earlier one is never taken for a new one. A
/// later producer may fill a slot again once its readers are done.
template <TriviallyCopyable T>
class Mailbox {
 public:
  using value_type = T;

  Mailbox() = default;

  /// Allocates and clears `slots` slots, after the work already on the instance. The host does not
  /// wait for a GPU.
  template <OrderedSpace Exec>
  Mailbox(const Instance<Exec>& instance, const Label& label, std::int64_t slots)
      : m_slots{{Impl::queue_of(instance), label, slots, Packet<T>::size},
                slots,
                Impl::queue_of(instance).id()} {}

  /// A mailbox in memory that the instance keeps, which after the first call costs no allocation
  /// and no clearing. All shared mailboxes of an instance overlap, so a launch or a stage may use
  /// only one.
  template <OrderedSpace Exec>
  [[nodiscard]] static Mailbox shared(const Instance<Exec>& instance, std::int64_t slots) {
    Impl::Queue& queue = Impl::queue_of(instance);
    Mailbox box;
    box.m_slots = {Impl::MailboxWords::shared(queue, slots, Packet<T>::size), slots, queue.id()};
    return box;
  }

  [[nodiscard]] KOKKOS_FUNCTION std::int64_t size() const { return m_slots.count; }

  template <OrderedSpace Exec>
  [[nodiscard]] bool belongs_to(const Instance<Exec>& instance) const noexcept {
    return m_slots.key == Impl::queue_of(instance).id();
  }

  /// Fills a slot. A block fills a slot at most once.
  template <OrderedSpace Exec>
  KOKKOS_FORCEINLINE_FUNCTION void put(const OrderedMember<Exec>& block, std::int64_t slot,
                                       const T& value) const {
    m_slots.put(Impl::MemberAccess::worker(block), block.index(), slot, value);
  }

  /// Waits for the value that `producer` puts in a slot. The producer is an earlier block, or this
  /// one if a barrier lies between. On false the launch has failed and the body must return; with
  /// barriers still ahead, it returns on `!block.all(ok)`.
  template <OrderedSpace Exec>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool get(const OrderedMember<Exec>& block,
                                                     std::int64_t slot, std::int64_t producer,
                                                     T& value) const {
    if (!m_slots.usable(Impl::MemberAccess::worker(block), block.index(), slot)) return false;
    T values[1] = {value};
    if (!get(block, {slot}, {producer}, values)) return false;
    value = values[0];
    return true;
  }

  /// Waits for several values in the time of one. A negative slot is skipped, and its value kept.
  template <OrderedSpace Exec, std::signed_integral Index, int N>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool get(const OrderedMember<Exec>& block,
                                                     const Index (&slots)[N],
                                                     const Index (&producers)[N],
                                                     T (&values)[N]) const {
    return m_slots.get(Impl::MemberAccess::worker(block), block.index(), slots, producers, values);
  }

  /// Waits for several values whose producers are not known, only that they are earlier blocks from
  /// `since` on, and that those fill each slot just once. A negative slot gives all zero bits. A
  /// slot that is never filled is not noticed, and the wait ends only by the policy's timeout.
  template <OrderedSpace Exec, std::signed_integral Index, int N>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool get_since(const OrderedMember<Exec>& block,
                                                           const Index (&slots)[N],
                                                           std::int64_t since,
                                                           T (&values)[N]) const {
    return m_slots.get_since(Impl::MemberAccess::worker(block), block.index(), slots, since,
                             values);
  }

  /// Takes the values that have arrived, and sets their slots to -1; true if none is left. It never
  /// waits, so the producer may be any thread of this block too. For slots that the launch or stage
  /// fills just once; call it from `OrderedMember::poll`.
  template <OrderedSpace Exec, std::signed_integral Index, int N>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool try_get(const OrderedMember<Exec>& block,
                                                         Index (&slots)[N], T (&values)[N]) const {
    return m_slots.try_get(Impl::MemberAccess::worker(block), block.index(), slots, values);
  }

 private:
  Impl::MailboxSlots<T> m_slots;
};

}  // namespace Seira
