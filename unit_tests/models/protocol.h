/* The ticket, wait, abort and epoch protocol of include/Seira/ordered/impl/protocol.hpp, and the
   GPU under it. A model defines TEAMS, BLOCKS and LAST_SERIAL first. A spin loop is a guard that
   blocks, so Spin reports a hang as an invalid end state. */

#define RING 2
#define CLOSED 100
#define SIGNALLED 0
#define RETURNED 1
/* The ticket counters: one for each turn, and then a crew's. */
#define CREW_COUNTER 2

byte arrived, tickets[3], used_serials[2], failed, launch;
bool cleared[2];
byte flags[RING];

/* The GPU has room for so many teams. It starts them in any order, and never takes one off. */
byte room, finished;

/* What each team keeps for itself. */
#define TEAM_STATE byte block, counter, first_serial; bool ok = true

#define mark(block, phase) (2 * (first_serial + (block)) + (phase))
#define reached(block, phase) (flags[(block) % RING] >= mark(block, phase))

inline clear_flags() {
#ifndef NO_EPOCH_CLEARING
  flags[0] = 0;
  flags[1] = 0
#else
  skip
#endif
}

/* A team starts, learns its turn and serial numbers, and draws its first block. */
inline arrive(rank) {
  bool new_epoch;
  atomic {
    room > 0 -> room--;
    counter = arrived / TEAMS % 2;
    arrived++;
    new_epoch = used_serials[counter] + BLOCKS > LAST_SERIAL;
    first_serial = (new_epoch -> 1 : used_serials[counter] + 1)
  };
#ifdef HARDWARE_INDICES
  block = rank;
#else
  atomic { block = tickets[counter]; tickets[counter]++ };
#endif
  if
  :: block == 0 ->
    atomic {
      tickets[1 - counter] = 0;
      used_serials[1 - counter] = first_serial - 1 + BLOCKS;
      cleared[1 - counter] = false
    }
  :: else
  fi;
  if
  :: new_epoch && block == 0 -> clear_flags(); cleared[counter] = true
#ifndef NO_CLEARING_WAIT
  :: new_epoch && block != 0 -> cleared[counter]
#endif
  :: else
  fi
}

inline leave() { atomic { room++; finished++ } }

inline stop() { ok = false; tickets[counter] = CLOSED }

inline fail() { stop(); failed = launch }

/* Either outcome may be seen when both hold. */
inline spin(condition) {
  if
  :: condition
  :: failed == launch -> stop()
  fi
}

inline publish(phase) {
  if
#ifndef NO_RING_WAIT
  :: block >= RING -> spin(reached(block - RING, RETURNED))
#endif
  :: else
  fi;
  if
  :: ok -> flags[block % RING] = mark(block, phase)
  :: else
  fi
}

inline begin_launch(i) {
  launch++;
  finished = 0;
  select (i : 1 .. TEAMS);
  room = i;
  for (i : 0 .. TEAMS - 1) { run team(i) }
}
