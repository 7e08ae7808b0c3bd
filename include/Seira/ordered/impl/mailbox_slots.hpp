// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/ordered/impl/mailbox_memory.hpp>
#include <Seira/ordered/impl/worker.hpp>
#include <Seira/ordered/packet.hpp>

#include <cstdint>

namespace Seira::Impl {

/// A `Mailbox` as a kernel uses it. That class has the contracts; `block` is the caller's index.
template <class T>
struct MailboxSlots {
  MailboxWords words;
  std::int64_t count = 0;
  /// The id of its queue.
  std::uint64_t key = 0;

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void put(Worker<Exec>& worker, std::int64_t block, std::int64_t slot,
                                       const T& value) const {
    if (usable(worker, block, slot)) Packet<T>(tag_of(worker, block), value).store(at(slot));
  }

  template <class Exec, class Index, int N>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool get(Worker<Exec>& worker, std::int64_t block,
                                                     const Index (&slots)[N],
                                                     const Index (&producers)[N],
                                                     T (&values)[N]) const {
    bool missing[N];
    SEIRA_UNROLL
    for (int k = 0; k < N; ++k) {
      missing[k] = slots[k] >= 0;
      if (missing[k] &&
          !(usable(worker, block, slots[k]) && not_later(worker, block, producers[k])))
        return false;
    }
    // The packets outlive the loop, which keeps a compiler from loading them one after another
    // into the same registers.
    Packet<T> packets[N];
    std::uint64_t since = 0;
    for (unsigned polls = 1;; ++polls) {
      SEIRA_UNROLL
      for (int k = 0; k < N; ++k) {
        if (missing[k]) packets[k] = Packet<T>::load(at(slots[k]));
      }
      bool complete = true;
      SEIRA_UNROLL
      for (int k = 0; k < N; ++k) {
        missing[k] = (slots[k] >= 0) & !packets[k].has(tag_of(worker, producers[k]));
        complete &= !missing[k];
      }
      if (complete) break;

      if (polls % Device::polls_per_check == 0) {
        Index slot = 0;
        Index producer = 0;
        SEIRA_UNROLL
        for (int k = 0; k < N; ++k) {
          slot = missing[k] ? slots[k] : slot;
          producer = missing[k] ? producers[k] : producer;
        }
        if (!still_expected(worker, block, slot, producer, since)) return false;
      }
      Device::back_off(polls);
    }
    SEIRA_UNROLL
    for (int k = 0; k < N; ++k) {
      if (slots[k] >= 0) packets[k].open(values[k]);
    }
    return true;
  }

  template <class Exec, class Index, int N>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool try_get(Worker<Exec>& worker, std::int64_t block,
                                                         Index (&slots)[N], T (&values)[N]) const {
    Index highest = -1;
    SEIRA_UNROLL
    for (int k = 0; k < N; ++k) highest = Kokkos::max(highest, slots[k]);
    if (highest < 0) return true;
    if (!usable(worker, block, highest)) return false;

    Packet<T> packets[N];
    SEIRA_UNROLL
    for (int k = 0; k < N; ++k) {
      if (slots[k] >= 0) packets[k] = Packet<T>::load(at(slots[k]));
    }
    bool complete = true;
    SEIRA_UNROLL
    for (int k = 0; k < N; ++k) {
      // Tags of earlier executions are smaller, as is that of a packet not loaded.
      const std::uint32_t tag = packets[k].first_tag();
      const bool fresh = tag >= tag_of(worker, 0);
      const bool whole = packets[k].has(tag);
      if (fresh && whole) {
        packets[k].open(values[k]);
        slots[k] = -1;
      }
      complete &= slots[k] < 0;
    }
    return complete;
  }

  /// Fails the launch unless the slot exists and the mailbox is the instance's.
  template <class Exec>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool usable(Worker<Exec>& worker, std::int64_t block,
                                                        std::int64_t slot) const {
    const bool ours = worker.mailbox_key == key;
    if (ours && static_cast<Word>(slot) < static_cast<Word>(count)) return true;
    worker.fail({ours ? Fault::BadSlot : Fault::ForeignMailbox, block, count, slot});
    return false;
  }

 private:
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Word* at(std::int64_t slot) const {
    return words.data() + slot * Packet<T>::size;
  }

  template <class Exec>
  static KOKKOS_FORCEINLINE_FUNCTION std::uint32_t tag_of(const Worker<Exec>& worker,
                                                          std::int64_t producer) {
    return static_cast<std::uint32_t>(worker.protocol.serial(producer));
  }

  template <class Exec>
  static KOKKOS_FORCEINLINE_FUNCTION bool not_later(Worker<Exec>& worker, std::int64_t block,
                                                    std::int64_t producer) {
    if (static_cast<Word>(producer) <= static_cast<Word>(block)) return true;
    worker.fail({Fault::NotEarlier, block, producer});
    return false;
  }

  /// The slow part of `get`. Once the producer's writes are visible, its value is there or never
  /// will be.
  template <class Exec>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool still_expected(Worker<Exec>& worker,
                                                                std::int64_t block,
                                                                std::int64_t slot,
                                                                std::int64_t producer,
                                                                std::uint64_t& since) const {
    if (producer != block && !worker.protocol.has_ended(producer)) {
      return worker.protocol.keep_waiting(block, producer, since, worker.health);
    }
    if (Packet<T>::load(at(slot)).has(tag_of(worker, producer))) return true;
    worker.fail({Fault::Unfilled, block, producer, slot});
    return false;
  }
};

}  // namespace Seira::Impl
