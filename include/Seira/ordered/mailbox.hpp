// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/instance.hpp>
#include <Seira/ordered/impl/mailbox_words.hpp>
#include <Seira/ordered/member.hpp>

#include <concepts>
#include <cstdint>
#include <cstring>

namespace Seira {

/// Passes small values between the blocks of one launch, in one trip through memory: every four
/// bytes travel in one atomic word with a tag that names their producer. It orders its own values
/// alone. Any thread may call `put` and `get`, and every bit pattern is a legal value.
///
/// A mailbox belongs to the instance that it was made on, and serves any number of launches there
/// without being cleared. A later producer may fill a slot again once its readers are done.
template <TriviallyCopyable T>
class Mailbox {
 public:
  using value_type = T;

  Mailbox() = default;

  /// Allocates and clears `slots` slots, after the work already on the instance. The host does not
  /// wait for a GPU.
  template <OrderedSpace Exec>
  Mailbox(const Instance<Exec>& instance, const Label& label, std::int64_t slots)
      : m_words(Impl::queue_of(instance), label, slots, stride),
        m_slots(slots),
        m_key(Impl::queue_of(instance).id()) {}

  /// A mailbox in memory that the instance keeps, which after the first call costs no allocation
  /// and no clearing. All shared mailboxes of an instance overlap, so a launch may use only one.
  template <OrderedSpace Exec>
  [[nodiscard]] static Mailbox shared(const Instance<Exec>& instance, std::int64_t slots) {
    Mailbox box;
    box.m_words = Impl::MailboxWords::shared(Impl::queue_of(instance), slots, stride);
    box.m_slots = slots;
    box.m_key = Impl::queue_of(instance).id();
    return box;
  }

  [[nodiscard]] KOKKOS_FUNCTION std::int64_t size() const { return m_slots; }

  template <OrderedSpace Exec>
  [[nodiscard]] bool belongs_to(const Instance<Exec>& instance) const noexcept {
    return m_key == Impl::queue_of(instance).id();
  }

  /// Fills a slot. A block fills a slot at most once.
  template <OrderedSpace Exec>
  KOKKOS_FORCEINLINE_FUNCTION void put(const OrderedMember<Exec>& block, std::int64_t slot,
                                       const T& value) const {
    if (!usable(block, slot)) return;
    std::uint32_t parts[stride] = {};
    memcpy(parts, &value, sizeof(T));
    const Word tag = Word{tag_of(block, block.index())} << 32;
    Word* const words = m_words.data() + slot * stride;
    if constexpr (stride == 1) {
      Impl::Device::store_relaxed(words, tag | parts[0]);
    } else {
      SEIRA_UNROLL
      for (int i = 0; i < stride; i += 2) {
        Impl::Device::store_pair(words + i, tag | parts[i], tag | parts[i + 1]);
      }
    }
  }

  /// Waits for the value that `producer` puts in a slot. The producer is an earlier block, or this
  /// one if a barrier lies between. On false the launch has failed and the body must return; with
  /// barriers still ahead, it returns on `!block.all(ok)`.
  template <OrderedSpace Exec>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool get(const OrderedMember<Exec>& block,
                                                     std::int64_t slot, std::int64_t producer,
                                                     T& value) const {
    if (!usable(block, slot)) return false;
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
    bool missing[N];
    SEIRA_UNROLL
    for (int k = 0; k < N; ++k) {
      missing[k] = slots[k] >= 0;
      if (missing[k] && !(usable(block, slots[k]) && not_later(block, producers[k]))) return false;
    }
    // The packets outlive the loop, which keeps a compiler from loading them one after another
    // into the same registers.
    Packet packets[N];
    std::uint64_t since = 0;
    for (unsigned polls = 1;; ++polls) {
      SEIRA_UNROLL
      for (int k = 0; k < N; ++k) {
        if (missing[k]) packets[k] = load(slots[k]);
      }
      bool complete = true;
      SEIRA_UNROLL
      for (int k = 0; k < N; ++k) {
        missing[k] = (slots[k] >= 0) & !packets[k].has(tag_of(block, producers[k]));
        complete &= !missing[k];
      }
      if (complete) break;

      if (polls % Impl::Device::polls_per_check == 0) {
        Index slot = 0;
        Index producer = 0;
        SEIRA_UNROLL
        for (int k = 0; k < N; ++k) {
          slot = missing[k] ? slots[k] : slot;
          producer = missing[k] ? producers[k] : producer;
        }
        if (!still_expected(block, slot, producer, since)) return false;
      }
      Impl::Device::back_off(polls);
    }
    SEIRA_UNROLL
    for (int k = 0; k < N; ++k) {
      if (slots[k] >= 0) packets[k].open(values[k]);
    }
    return true;
  }

  /// Takes the values that have arrived, and sets their slots to -1; true if none is left. It never
  /// waits, so the producer may be any thread of this block too. For slots that the launch fills
  /// just once; call it from `OrderedMember::poll`.
  template <OrderedSpace Exec, std::signed_integral Index, int N>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool try_get(const OrderedMember<Exec>& block,
                                                         Index (&slots)[N], T (&values)[N]) const {
    Index highest = -1;
    SEIRA_UNROLL
    for (int k = 0; k < N; ++k) highest = Kokkos::max(highest, slots[k]);
    if (highest < 0) return true;
    if (!usable(block, highest)) return false;

    Packet packets[N];
    SEIRA_UNROLL
    for (int k = 0; k < N; ++k) {
      if (slots[k] >= 0) packets[k] = load(slots[k]);
    }
    bool complete = true;
    SEIRA_UNROLL
    for (int k = 0; k < N; ++k) {
      // Tags of earlier launches are smaller, as is that of a packet not loaded.
      const auto tag = static_cast<std::uint32_t>(packets[k].words[0] >> 32);
      const bool fresh = tag >= tag_of(block, 0);
      const bool whole = packets[k].has(tag);
      if (fresh && whole) {
        packets[k].open(values[k]);
        slots[k] = -1;
      }
      complete &= slots[k] < 0;
    }
    return complete;
  }

 private:
  using Word = Impl::Word;
  static constexpr int words_needed = (sizeof(T) + 3) / 4;
  /// Words move in pairs.
  static constexpr int stride = words_needed == 1 ? 1 : (words_needed + 1) / 2 * 2;

  struct Packet {
    Word words[stride] = {};

    [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool has(std::uint32_t tag) const {
      bool whole = true;
      SEIRA_UNROLL
      for (int i = 0; i < words_needed; ++i)
        whole &= static_cast<std::uint32_t>(words[i] >> 32) == tag;
      return whole;
    }

    KOKKOS_FORCEINLINE_FUNCTION void open(T& value) const {
      std::uint32_t parts[words_needed];
      SEIRA_UNROLL
      for (int i = 0; i < words_needed; ++i) parts[i] = static_cast<std::uint32_t>(words[i]);
      memcpy(static_cast<void*>(&value), parts, sizeof(T));
    }
  };

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Packet load(std::int64_t slot) const {
    const Word* const words = m_words.data() + slot * stride;
    Packet packet;
    if constexpr (stride == 1) {
      packet.words[0] = Impl::Device::load_relaxed(words);
    } else {
      SEIRA_UNROLL
      for (int i = 0; i < stride; i += 2) {
        Impl::Device::load_pair(words + i, packet.words[i], packet.words[i + 1]);
      }
    }
    return packet;
  }

  template <class Member>
  static KOKKOS_FORCEINLINE_FUNCTION std::uint32_t tag_of(const Member& block,
                                                          std::int64_t producer) {
    return static_cast<std::uint32_t>(Impl::MemberAccess::worker(block).protocol.serial(producer));
  }

  template <class Member>
  static KOKKOS_FORCEINLINE_FUNCTION bool refuse(const Member& block, Impl::Fault fault,
                                                 std::int64_t other, std::int64_t detail) {
    auto& worker = Impl::MemberAccess::worker(block);
    worker.protocol.fail({fault, block.index(), other, detail}, worker.health);
    return false;
  }

  template <class Member>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool usable(const Member& block,
                                                        std::int64_t slot) const {
    const bool ours = Impl::MemberAccess::worker(block).mailbox_key == m_key;
    if (ours && static_cast<Word>(slot) < static_cast<Word>(m_slots)) return true;
    return refuse(block, ours ? Impl::Fault::BadSlot : Impl::Fault::ForeignMailbox, m_slots, slot);
  }

  template <class Member>
  static KOKKOS_FORCEINLINE_FUNCTION bool not_later(const Member& block, std::int64_t producer) {
    return static_cast<Word>(producer) <= static_cast<Word>(block.index()) ||
           refuse(block, Impl::Fault::NotEarlier, producer, 0);
  }

  /// The slow part of `get`. Once the producer has returned, its value is there or never will be.
  template <class Member>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool still_expected(const Member& block,
                                                                std::int64_t slot,
                                                                std::int64_t producer,
                                                                std::uint64_t& since) const {
    auto& worker = Impl::MemberAccess::worker(block);
    if (producer == block.index() || worker.protocol.reached(producer, Impl::Phase::Returned)) {
      // Without a release the flag can overtake the value, though not by milliseconds.
      for (int tries = worker.protocol.mailbox_only ? 1 << 14 : 1; tries > 0; --tries) {
        if (load(slot).has(tag_of(block, producer))) return true;
        Impl::Device::back_off(~0U);
      }
      return refuse(block, Impl::Fault::Unfilled, producer, slot);
    }
    return worker.protocol.keep_waiting(block.index(), producer, since, worker.health);
  }

  Impl::MailboxWords m_words;
  std::int64_t m_slots = 0;
  std::uint64_t m_key = 0;
};

}  // namespace Seira
