// SPDX-License-Identifier: Apache-2.0
#pragma once

// The ticket, wait, abort and epoch protocol. It knows nothing of teams, so plain threads can
// drive it. docs/ordered-kernel.md gives the argument that it cannot deadlock.

#include <Seira/ordered/impl/failure.hpp>

#include <cstdint>

namespace Seira::Impl {

/// An instance's words in the kernel's memory, each on a cache line of its own.
struct Control {
  struct alignas(128) Line {
    Word word = 0;
  };
  /// Launches take turns: each draws from one counter and zeroes the other for the next.
  Line tickets[2];
  /// The latest launch that failed.
  Line failed;
  /// Written and read by the one thread that set `failed`.
  FaultDetails details;
  ShortText part;
};

/// How a thread stands with the failure of its launch.
enum class Health : std::uint8_t { Ok, Failed, FailedFirst };

/// A block's flag passes through these.
enum class Phase : std::uint8_t { Signalled = 0, Returned = 1 };

/// One launch. Blocks have serial numbers that go on from launch to launch, and a flag holds the
/// number of the latest block to reach it, so an old flag is simply too small: none is cleared.
/// Flags form a ring, in which a block takes over a flag once its previous holder has returned.
struct Protocol {
  static constexpr std::int64_t max_blocks = std::int64_t{1} << 60;

  static constexpr std::uint64_t untimed = ~std::uint64_t{0};

  Control* control = nullptr;
  Word* flags = nullptr;
  Word launch = 0;
  Word first_serial = 1;
  std::int64_t blocks = 0;
  std::uint64_t timeout_ns = 0;  ///< 0 is none
  std::uint32_t ring_size = 1;   ///< a power of two
  std::uint16_t flag_stride = 1;
  std::uint8_t turn = 0;
  /// No block waits on a flag, so a flag need not wait for its block's writes.
  bool mailbox_only = false;

  /// Called once in each launch.
  KOKKOS_FORCEINLINE_FUNCTION void prepare_next_launch() const {
    Device::store_relaxed(&control->tickets[1 - turn].word, 0);
  }

  /// The next block; `blocks` or more when none is left or the launch has failed.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Word draw() const {
    return Device::fetch_add(&control->tickets[turn].word, 1);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Word drawn() const {
    return Device::load_relaxed(&control->tickets[turn].word);
  }

  /// Skips the blocks not yet drawn, and returns how many tickets have been.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Word close() const {
    return Device::fetch_add(&control->tickets[turn].word, max_blocks);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Word serial(std::int64_t block) const {
    return first_serial + static_cast<Word>(block);
  }

  /// On true, what the block wrote before that phase is visible.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool reached(std::int64_t block, Phase phase) const {
    return Device::load_acquire(flag(block)) >= mark(block, phase);
  }

  /// Fails the launch, unless it has failed already.
  KOKKOS_FORCEINLINE_FUNCTION void fail(const FaultDetails& details, Health& health) const {
    if (health != Health::Ok) return;
    health = Health::Failed;
    if (Device::exchange(&control->failed.word, launch) == launch) return;
    health = Health::FailedFirst;
    control->details = details;
    (void)close();
  }

  /// The same for a fault that names a part of the launch.
  KOKKOS_FORCEINLINE_FUNCTION void fail_in(const ShortText& part, const FaultDetails& details,
                                           Health& health) const {
    if (health != Health::Ok) return;
    fail(details, health);
    if (health == Health::FailedFirst) control->part = part;
  }

  /// The slow part of every wait: whether `block` may go on waiting for `awaited`. `since` starts
  /// at 0, or is `untimed`.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool keep_waiting(std::int64_t block,
                                                              std::int64_t awaited,
                                                              std::uint64_t& since,
                                                              Health& health) const {
    if (Device::load_relaxed(&control->failed.word) == launch) {
      if (health == Health::Ok) health = Health::Failed;
      return false;
    }
    if (timeout_ns == 0 || since == untimed) return true;
    const std::uint64_t now = Device::nanoseconds();
    if (since == 0) since = now;
    if (now < since + timeout_ns) return true;
    fail({Fault::TimedOut, block, awaited}, health);
    return false;
  }

  /// Waits until an earlier block reaches a phase; false if the launch fails first.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool await(std::int64_t block, std::int64_t awaited,
                                                       Phase phase, Health& health,
                                                       std::uint64_t since = 0) const {
    return spin([&] { return reached(awaited, phase); }, block, awaited, health, since);
  }

  template <class Done>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool spin(const Done& done, std::int64_t block,
                                                      std::int64_t awaited, Health& health,
                                                      std::uint64_t since) const {
    for (unsigned polls = 1; !done(); ++polls) {
      if (polls % Device::polls_per_check == 0 && !keep_waiting(block, awaited, since, health))
        return false;
      Device::back_off(polls);
    }
    return true;
  }

  /// Waits for every `step`-th block from `begin` on, below `end`.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool await_each(std::int64_t block, std::int64_t begin,
                                                            std::int64_t end, int step,
                                                            Health& health) const {
    for (std::int64_t awaited = begin; awaited < end; awaited += step) {
      if (!await(block, awaited, Phase::Signalled, health)) return false;
    }
    return true;
  }

  /// The first block that `wait_all_before(end)` must look at; each flag vouches for the earlier
  /// holders of its place in the ring.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t first_unvouched(std::int64_t end) const {
    return end > ring_size ? end - ring_size : 0;
  }

  KOKKOS_FORCEINLINE_FUNCTION void publish(std::int64_t block, Phase phase, Health& health) const {
    // This wait is not the user's, so the timeout does not apply.
    if (block >= ring_size && !await(block, block - ring_size, Phase::Returned, health, untimed))
      return;
    if (mailbox_only) {
      Device::store_relaxed(flag(block), mark(block, phase));
    } else {
      Device::store_release(flag(block), mark(block, phase));
    }
  }

 private:
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Word* flag(std::int64_t block) const {
    const std::uint32_t offset =
        (static_cast<std::uint32_t>(block) & (ring_size - 1)) * flag_stride;
    return flags + offset;
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Word mark(std::int64_t block, Phase phase) const {
    return 2 * serial(block) + static_cast<Word>(phase);
  }
};

}  // namespace Seira::Impl
