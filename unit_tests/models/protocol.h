/* The ticket, wait, abort and epoch protocol of include/Seira/ordered/protocol.hpp, and the GPU
   under it. A model defines TEAMS and BLOCKS first. A spin loop is a guard that blocks, so Spin
   reports a hang as an invalid end state. */

#define RING 2
#define CLOSED 100
/* An epoch holds two launches. */
#define LAST_SERIAL (2 * BLOCKS)
#define SIGNALLED 0
#define RETURNED 1

byte tickets[2], turn, failed, launch, first_serial = 1;
byte flags[RING];

/* The GPU has room for so many teams. It starts them in any order, and never takes one off. */
byte room, finished;

#define mark(block, phase) (2 * (first_serial + (block)) + (phase))
#define reached(block, phase) (flags[(block) % RING] >= mark(block, phase))

inline become_resident(rank) {
  atomic { room > 0 -> room-- };
  if
  :: rank == 0 -> tickets[1 - turn] = 0
  :: else
  fi
}

inline leave() { atomic { room++; finished++ } }

inline draw(block, rank, round) {
#ifdef HARDWARE_INDICES
  atomic { block = (failed == launch -> CLOSED : rank + round * TEAMS); round++ }
#else
  atomic { block = tickets[turn]; tickets[turn]++ }
#endif
}

inline close_tickets() { tickets[turn] = (tickets[turn] < CLOSED -> CLOSED : tickets[turn]) }

inline fail(ok) { ok = false; failed = launch; close_tickets() }

/* Either outcome may be seen when both hold. */
inline await(block, phase, ok) {
  if
  :: reached(block, phase)
  :: failed == launch -> ok = false
  fi
}

inline publish(block, phase, ok) {
  if
#ifndef NO_RING_WAIT
  :: block >= RING -> await(block - RING, RETURNED, ok)
#endif
  :: else
  fi;
  if
  :: ok -> flags[block % RING] = mark(block, phase)
  :: else
  fi
}

inline begin_launch(i) {
  if
  :: first_serial + BLOCKS - 1 > LAST_SERIAL ->
    first_serial = 1;
#ifndef NO_EPOCH_CLEARING
    for (i : 0 .. RING - 1) { flags[i] = 0 }
#endif
  :: else
  fi;
  launch++;
  finished = 0;
  select (i : 1 .. TEAMS);
  room = i
}

inline end_launch() { first_serial = first_serial + BLOCKS; turn = 1 - turn }
