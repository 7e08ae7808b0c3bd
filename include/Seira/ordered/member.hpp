// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/ordered/impl/worker.hpp>
#include <Seira/ordered/subgroup.hpp>

#include <concepts>
#include <cstdint>

namespace Seira {

/// One block of an ordered kernel. It is a Kokkos team member, whose `league_rank` and
/// `league_size` are the block's index and count as far as an `int` holds them.
///
/// Every thread of the team must call `wait`, `wait_all_before`, `signal` and `all` together. When
/// a wait returns false the launch has failed, and the body must return.
template <OrderedSpace Exec>
class OrderedMember : public Impl::TeamBackend<Exec>::Member {
  using Base = typename Impl::TeamBackend<Exec>::Member;

 public:
  KOKKOS_FORCEINLINE_FUNCTION OrderedMember(Impl::Worker<Exec>& worker, std::int64_t index)
      : Base(worker.team.member(saturate(index), saturate(worker.protocol.blocks))),
        m_worker(worker),
        m_index(index) {}

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t index() const { return m_index; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t blocks() const {
    return m_worker.protocol.blocks;
  }

  // As in Kokkos. In a program, a team may be a part of the hardware's; see `set_subteams_allowed`.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int team_rank() const {
    return m_worker.in_subteam() ? m_worker.subteam.rank() : Base::team_rank();
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int team_size() const {
    return m_worker.in_subteam() ? m_worker.subteam.size() : Base::team_size();
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION const typename Exec::scratch_memory_space&
  thread_scratch(int level) const {
    // A host team takes both levels from the first, and its second points at the same bytes.
    const int taken_from = Impl::is_gpu<Exec> ? level : 0;
    return this->team_scratch(level).set_team_thread_mode(taken_from, team_size(), team_rank());
  }

  /// Takes `count` elements from the team's level-0 scratch, which must have room for them. Unlike
  /// `team_shmem`, it lets the compiler use a GPU's faster instructions for shared memory.
  template <TriviallyCopyable T>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION T* scratch(std::size_t count) const {
    return static_cast<T*>(Impl::Device::in_scratch(
        this->team_shmem().get_shmem_aligned(count * sizeof(T), alignof(T))));
  }

  /// The caller's place among all the team's threads and vector lanes, and their number.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int thread_rank() const {
    return team_rank() * Impl::Device::vector_length() + Impl::Device::vector_lane();
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int thread_count() const {
    return team_size() * Impl::Device::vector_length();
  }

  /// Kokkos's, without its test on a GPU for launches that pack several teams into one.
  KOKKOS_FORCEINLINE_FUNCTION void team_barrier() const {
    if (m_worker.in_subteam()) return (void)all(true);
    KOKKOS_IF_ON_DEVICE((Impl::Device::team_barrier();))
    KOKKOS_IF_ON_HOST((Base::team_barrier();))
  }

  /// A team barrier that each subgroup may reach at a different place in the code.
  KOKKOS_FORCEINLINE_FUNCTION void meet() const {
    if (m_worker.in_subteam()) return (void)all(true);
    KOKKOS_IF_ON_DEVICE((Impl::Device::meet();))
    KOKKOS_IF_ON_HOST((Base::team_barrier();))
  }

  /// Waits until an earlier block has signalled; what it wrote before that is then visible. The
  /// first thread's argument counts.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool wait(std::int64_t block) const {
    bool ok = true;
    // The first thread's subgroup polls with it, since a lane that polled alone would be slow to
    // rejoin the others.
    const std::uint64_t lanes = Impl::Device::active_lanes();
    if (thread_rank() < Subgroup<Exec>::size && lanes % 2 == 1) {
      block = Impl::by_words(
          block, [=](std::uint32_t word) { return Impl::Device::lanes_shuffle(lanes, word, 0); });
      ok = require_earlier(block, block >= 0 && block < m_index) &&
           m_worker.protocol.await(m_index, block, Impl::Phase::Signalled, m_worker.health);
    }
    return agree(ok);
  }

  /// Waits for several earlier blocks in the time of one. A negative index is skipped.
  template <std::signed_integral Index, int N>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool wait(const Index (&blocks)[N]) const {
    bool ok = true;
    for (int k = thread_rank(); ok && k < N; k += thread_count()) {
      const std::int64_t block = Impl::pick<N>(blocks, k);
      ok = block < 0 ||
           (require_earlier(block, block < m_index) &&
            m_worker.protocol.await(m_index, block, Impl::Phase::Signalled, m_worker.health));
    }
    return agree(ok);
  }

  /// Waits for all blocks below `end`, which is at most `index()`.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool wait_all_before(std::int64_t end) const {
    const Impl::Protocol& protocol = m_worker.protocol;
    const std::int64_t begin = Kokkos::max(m_worker.seen_all_before, protocol.first_unvouched(end));
    const bool ok =
        require_earlier(end - 1, end <= m_index) &&
        protocol.await_each(m_index, begin + thread_rank(), end, thread_count(), m_worker.health);
    if (!agree(ok)) return false;
    m_worker.seen_all_before = Kokkos::max(m_worker.seen_all_before, end);
    return true;
  }

  /// Calls `done()` until it returns true; false if the launch fails or times out first. Any thread
  /// may call it. `done` may depend on earlier blocks, and on this block's other subgroups.
  template <std::predicate Done>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool poll(const Done& done) const {
    return m_worker.protocol.spin(done, m_index, m_index, m_worker.health, 0);
  }

  /// Releases the blocks that wait on this one before the body returns, which does so anyway.
  KOKKOS_FORCEINLINE_FUNCTION void signal() const {
    if (agree(true) && m_worker.is_leader()) {
      m_worker.protocol.publish(m_index, Impl::Phase::Signalled, m_worker.health);
    }
  }

  /// A team barrier that tells whether every thread passed true. It turns the threads' own results
  /// of `Mailbox::get` into one on which the team can return together.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool all(bool vote) const { return m_worker.all(vote); }

  /// Fails the launch with a code for the error message. Any thread may call it, and then returns.
  KOKKOS_FORCEINLINE_FUNCTION void abort(std::int64_t code) const {
    m_worker.fail({Impl::Fault::Aborted, m_index, 0, code});
  }

 private:
  friend struct Impl::MemberAccess;

  static KOKKOS_FORCEINLINE_FUNCTION int saturate(std::int64_t value) {
    constexpr std::int64_t largest = 0x7FFFFFFF;
    return static_cast<int>(value < largest ? value : largest);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool require_earlier(std::int64_t block,
                                                                 bool earlier) const {
    if (earlier && !m_worker.protocol.mailbox_only) return true;
    m_worker.fail({earlier ? Impl::Fault::MailboxOnly : Impl::Fault::NotEarlier, m_index, block});
    return false;
  }

  /// Whether the block is sound on every thread. A thread that is not has failed the launch
  /// before it votes, so the fault given here counts only if a thread returned for no reason.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool agree(bool ok) const {
    if (m_worker.all(ok && m_worker.health == Impl::Health::Ok)) return true;
    m_worker.fail({Impl::Fault::Diverged, m_index});
    return false;
  }

  Impl::Worker<Exec>& m_worker;
  std::int64_t m_index;
};

}  // namespace Seira
