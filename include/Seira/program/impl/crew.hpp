// SPDX-License-Identifier: Apache-2.0
#pragma once

// The teams that run a program, and how they wait for each other.
//
// Each team of a program's launch draws one ticket. The holder of ticket 0 waits until tickets stop
// being drawn and then closes the counter. The teams that hold a ticket are the crew: all are
// running, so they may wait for each other in any direction. Each walks the whole program, and
// takes the tasks whose number is its rank modulo the crew's size. docs/protocol.md has the
// argument.

#include <Seira/ordered/member.hpp>
#include <Seira/program/impl/partials.hpp>
#include <Seira/program/impl/tuning.hpp>
#include <cstddef>
#include <cstdint>

namespace Seira::Impl {

/// What a crew shares. For each team, a `Line` with its count of finished tasks follows it, and
/// then for each a partial result.
struct CrewBoard {
  using Line = Control::Line;
  static constexpr unsigned ring_size = 8;

  /// For the blocks of ordered stages.
  Line tickets;
  Line arrivals;
  /// The chief's announcements: a serial number above a value.
  Word ring[sizeof(Line) / sizeof(Word)];

  static constexpr std::size_t bytes(std::size_t teams) {
    return sizeof(CrewBoard) + teams * (sizeof(Line) + max_partial_words * sizeof(Word));
  }
};

/// On a GPU `pack` is a power of two.
template <class Exec>
KOKKOS_FORCEINLINE_FUNCTION unsigned task_of(unsigned block, unsigned pack) {
  return is_gpu<Exec> ? block >> Kokkos::Experimental::countr_zero_builtin(pack) : block / pack;
}

/// Every thread of a crew holds one, and all make the same calls in the same order. A call that
/// returns false has seen the launch fail. The team of rank 0 is the chief: it evaluates
/// predicates, finishes reductions and runs the stages that have one task.
template <class Exec>
class Crew {
 public:
  KOKKOS_FORCEINLINE_FUNCTION Crew(const OrderedMember<Exec>& member, CrewBoard* board)
      : block(member),
        rank(member.league_rank()),
        m_worker(MemberAccess::worker(member)),
        m_board(board) {}

  const OrderedMember<Exec>& block;
  int rank;
  /// The count of the next stage, if it came with the last decision; otherwise -1.
  int known_count = -1;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int size() const { return m_size; }
  /// The caller's rank in its team. What is computed from it takes no register between stages.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int thread() const {
    return Device::from_here(block.team_rank());
  }
  /// How many teams could be resident. Unlike `size` it is the same on every run.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int capacity() const {
    return static_cast<int>(Kokkos::min<std::int64_t>(m_worker.resident_teams, block.blocks()));
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Worker<Exec>& worker() const { return m_worker; }

  /// One thread sends each group's result, and one of the chief's takes it before it gathers.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void send_partial(int group, const T& value) const {
    Partials<T>(partials()).send(group, value);
  }
  template <class T>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool take_partial(int group, T& value) const {
    spin([&] { return Partials<T>(partials()).try_take(group, value); });
    return m_worker.health == Health::Ok;
  }

  /// The chief clears the board, counts the teams that are running, and tells them their number.
  KOKKOS_FORCEINLINE_FUNCTION void assemble(const Arrival& arrival) {
    Protocol& protocol = m_worker.protocol;
    const Flags size(&protocol.control->turns[arrival.turn].notice);
    if (rank == 0) {
      for (int team = block.thread_rank(); team < protocol.teams; team += block.thread_count())
        tasks_done().raise_unordered(team, 0);
      for (int i = block.thread_rank(); i < capacity() * max_partial_words;
           i += block.thread_count())
        partials()[i] = 0;
      if (m_worker.is_leader()) {
        m_board->tickets.word = m_board->arrivals.word = 0;
        for (Word& word : m_board->ring) word = 0;
      }
    }
    block.team_barrier();
    m_size = static_cast<int>(m_worker.team.share([&] {
      Word running = 0;
      if (rank == 0) size.raise(0, running = count_running_teams());
      for (unsigned polls = 1; running == 0; ++polls) {
        running = size.value(0);
        Device::back_off(polls);
      }
      return running;
    }));
    protocol.tickets = &m_board->tickets.word;
    m_used_serials = static_cast<std::uint32_t>(protocol.serial(protocol.blocks) - 1);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint32_t used_serials() const {
    return m_used_serials;
  }

  /// Orders a piece of ordered work after all work so far, and gives `execution`, which has its
  /// blocks and teams, the next serial numbers and tickets. Every team counts those for itself.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool begin_ordered_stage(Protocol& execution) {
    if (Protocol::needs_new_epoch(m_used_serials, execution.blocks)) [[unlikely]] {
      if (!begin_epoch()) return false;
    }
    execution.first_serial = m_used_serials + 1;
    m_used_serials += static_cast<std::uint32_t>(execution.blocks);
    // A team's first block is its own number. It draws after each block, unless none can be left.
    execution.ticket_base = m_tickets - execution.teams;
    if (execution.blocks > execution.teams) m_tickets += execution.blocks;
    return begin_stage(execution.teams, false);
  }

  /// An ordered stage's body needs all of a GPU's registers. If the crew's counts stayed there, the
  /// compiler would move them to memory for the whole program, and every barrier would wait for
  /// them. So they are in scratch from after `begin_ordered_stage` until the team's next barrier.
  template <bool Report>
  KOKKOS_FORCEINLINE_FUNCTION void park() const {
    if constexpr (is_gpu<Exec>) {
      m_worker.team.park(Parked{m_arrivals, m_tickets, Report ? m_rounds : 0, rank, m_size,
                                m_announcements, m_used_serials, m_unconfirmed, m_state});
    }
  }
  template <bool Report>
  KOKKOS_FORCEINLINE_FUNCTION void unpark() {
    if constexpr (is_gpu<Exec>) {
      Parked parked;
      m_worker.team.unpark(parked);
      m_arrivals = parked.arrivals;
      m_tickets = parked.tickets;
      if constexpr (Report) m_rounds = parked.rounds;
      rank = parked.rank;
      m_size = parked.size;
      m_announcements = parked.announcements;
      m_used_serials = parked.used_serials;
      m_unconfirmed = parked.unconfirmed;
      m_state = parked.state;
      m_previous = {};
      known_count = -1;
    }
  }

  /// Orders the chief after all work so far. The other teams do not wait.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool gather() {
    m_previous.blocks = 0;
    if (!team_ok()) return false;
    const bool needed = m_state == State::Spread || m_unconfirmed == CrewBoard::ring_size;
    m_state = State::Chief;
    if (!needed) return true;
    arrive<false>();
    return rank != 0 || team_ok();
  }

  /// The result of `evaluate`, which one thread calls once, after all work so far and before all
  /// that follows. Unless it `Writes`, a crew that is in step has nothing more to be shown.
  template <bool Writes = true, class Evaluate>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool decide(const Evaluate& evaluate, int& value) {
    const bool release = Writes || m_state != State::Settled;
    if (!gather()) return false;
    Word* const slot = m_board->ring + m_announcements % CrewBoard::ring_size;
    const std::uint32_t serial = ++m_announcements;
    const Word word = m_worker.team.share([&] {
      Word seen = 0;
      if (rank == 0) {
        seen = Word{serial} << 32 | static_cast<std::uint32_t>(evaluate());
        if (m_size > 1 && m_worker.health == Health::Ok) {
          if (release)
            Device::store_release(slot, seen);
          else
            Device::store_relaxed(slot, seen);
        }
      } else {
        spin([&] { return (seen = Device::load_acquire(slot)) >> 32 == serial; });
      }
      return m_worker.health == Health::Ok ? seen : ~Word{0};
    });
    ++m_unconfirmed;
    m_state = State::Settled;
    value = static_cast<int>(word);
    return value >= 0;
  }

  /// Orders a stage of `tasks` tasks after all work so far, unless `overlap` asks for less and the
  /// stage before it is still spread over the crew.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool begin_stage(int tasks, bool overlap) {
    if (tasks == 1) return gather();
    if (!overlap) m_previous.blocks = 0;
    bool ok = true;
    if (m_state == State::Spread && m_previous.blocks == 0) [[likely]] {
      if (!team_ok()) return false;
      arrive<true>();
      ok = team_ok();
    } else if (m_state == State::Chief) {
      int nothing = 0;
      ok = decide([] { return 0; }, nothing);
    }
    m_state = State::Spread;
    return ok;
  }

  /// The calling thread waits for a block of the stage before, if there is such a block and
  /// `begin_stage` has not waited for it.
  KOKKOS_FORCEINLINE_FUNCTION void await_block(std::int64_t index) const {
    if (index < 0 || index >= m_previous.blocks) return;
    const unsigned task = task_of<Exec>(static_cast<unsigned>(index), m_previous.pack);
    const unsigned round = task < static_cast<unsigned>(m_size) ? 0 : task / m_size;
    const unsigned team = task - round * m_size;
    if (team == static_cast<unsigned>(rank)) return;
    const Word wanted = m_previous.base + round + 1;
    spin([&] { return tasks_done().value(team) >= wanted; });
  }

  /// Tells `await_block` that this team has finished its task number `round` of a stage.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool report(int round) const {
    if (!team_ok()) return false;
    // The first threads go on to poll while the last waits for the team's writes.
    if (block.team_rank() == block.team_size() - 1) tasks_done().raise(rank, m_rounds + round + 1);
    return true;
  }

  /// Makes a stage that has reported its tasks the one that `await_block` speaks of.
  KOKKOS_FORCEINLINE_FUNCTION void end_reported_stage(int blocks, int pack) {
    m_previous = {m_rounds, m_state == State::Spread ? blocks : 0, static_cast<unsigned>(pack)};
    m_rounds += blocks;
  }

  /// A team barrier that tells whether no thread of the team has seen the launch fail. A crew's
  /// threads never part ways, and a CPU's team has one, so it needs none of the care of
  /// `block.all`.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool team_ok() const {
    return Device::whole_team_votes(m_worker.health == Health::Ok);
  }

 private:
  /// Who has worked since the crew was last in step: nobody, the chief alone, or any team.
  enum class State : std::uint8_t { Settled, Chief, Spread };

  struct Previous {
    Word base = 0;
    int blocks = 0;
    unsigned pack = 1;
  };

  struct Parked {
    Word arrivals, tickets, rounds;
    int rank, size;
    std::uint32_t announcements, used_serials, unconfirmed;
    State state;
  };

  static constexpr std::uint32_t line_words = sizeof(CrewBoard::Line) / sizeof(Word);

  /// By team.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Flags tasks_done() const {
    return Flags(reinterpret_cast<Word*>(m_board + 1), line_words);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Word* partials() const {
    return reinterpret_cast<Word*>(m_board + 1) + block.blocks() * line_words;
  }

  /// The whole crew clears the flags and mailboxes, once no team is using them. The barrier of the
  /// stage that follows orders the clearing.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool begin_epoch() {
    if (!begin_stage(2, false)) return false;
    m_worker.protocol.clear(std::int64_t{rank} * block.team_size() + block.team_rank(),
                            std::int64_t{m_size} * block.team_size());
    m_used_serials = 0;
    return true;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Word count_running_teams() const {
    constexpr std::uint64_t patience_ns = is_gpu<Exec> ? gpu_patience_ns : host_patience_ns;
    const Protocol& protocol = m_worker.protocol;
    Word running = 1;
    std::uint64_t since = Device::nanoseconds();
    for (unsigned polls = 1; running < static_cast<Word>(protocol.teams); ++polls) {
      const Word drawn = Device::load_relaxed(protocol.tickets);
      const std::uint64_t now = Device::nanoseconds();
      if (drawn > running) since = now;
      if (now > since + patience_ns) break;
      running = drawn;
      Device::back_off(polls);
    }
    return protocol.close();
  }

  /// Unless all wait here, the chief alone does, and is not counted: the others wait for its next
  /// announcement before they work or arrive again.
  template <bool AllWait>
  KOKKOS_FORCEINLINE_FUNCTION void arrive() {
    m_arrivals += AllWait ? m_size : m_size - 1;
    m_unconfirmed = 0;
    if (m_size == 1 || thread() != 0) return;
    Word* const word = &Device::from_here(m_board)->arrivals.word;
    if (AllWait || rank != 0) Device::add_release(word, 1);
    if (AllWait || rank == 0) spin([&] { return Device::load_acquire(word) >= m_arrivals; });
  }

  template <class Done>
  KOKKOS_FORCEINLINE_FUNCTION void spin(const Done& done) const {
    (void)m_worker.protocol.spin(done, rank, 0, m_worker.health, Protocol::untimed);
  }

  Worker<Exec>& m_worker;
  CrewBoard* m_board;
  int m_size = 1;
  State m_state = State::Settled;
  Word m_arrivals = 0;
  std::uint32_t m_announcements = 0;
  /// Announcements since the last arrival, which a team may not have read yet.
  unsigned m_unconfirmed = 0;
  /// More than any team's progress in the stages so far.
  Word m_rounds = 0;
  Previous m_previous;
  /// What the ordered stages so far have taken.
  std::uint32_t m_used_serials = 0;
  Word m_tickets = 0;
};

}  // namespace Seira::Impl
