/* The crew of include/Seira/program/impl/crew.hpp, on top of the protocol. A model defines TEAMS,
   STEPS, TASKS, LAST_SERIAL and `complete(step)` first. */

#define BLOCKS TEAMS
#define ANNOUNCEMENT_RING 2
#include "protocol.h"

mtype = { Wide, Single, Decision, Ordered, Settled, Chief, Spread };

mtype program[STEPS];
/* The tasks that each step has done. */
byte done[STEPS];
byte size, arrivals, announced[ANNOUNCEMENT_RING];

#define CREW_STATE \
  TEAM_STATE; byte rank, step, task, expected, serial, unconfirmed; mtype state = Settled

/* A task may abort. */
inline work() {
  atomic {
    assert(step == 0 || complete(step - 1));
    assert(!complete(step));
    if
    :: done[step]++
    :: fail()
    fi
  }
}

inline meet(all_wait) {
  atomic {
    expected = expected + size - !all_wait;
    unconfirmed = 0;
    arrivals = arrivals + (all_wait || rank > 0)
  };
  if
  :: all_wait || rank == 0 -> spin(arrivals >= expected)
  :: else
  fi
}

inline gather() {
  if
#ifdef NO_CONFIRMATION
  :: ok && state == Spread -> meet(false)
#else
  :: ok && (state == Spread || unconfirmed == ANNOUNCEMENT_RING) -> meet(false)
#endif
  :: else
  fi;
  state = Chief
}

inline decide(evaluates) {
  gather();
  serial++;
  if
  :: ok && rank == 0 ->
    if
    :: evaluates -> work()
    :: else
    fi;
    if
    :: ok -> announced[serial % ANNOUNCEMENT_RING] = serial
    :: else
    fi
  :: ok && rank > 0 -> spin(announced[serial % ANNOUNCEMENT_RING] == serial)
  :: else
  fi;
  atomic { unconfirmed++; state = Settled }
}

/* For a stage of several tasks. */
inline begin_stage() {
  if
  :: ok && state == Spread -> meet(true)
  :: ok && state == Chief -> decide(false)
  :: else
  fi;
  state = Spread
}

/* The chief's patience may end at any time. */
inline assemble() {
  rank = block;
  if
#ifdef HARDWARE_INDICES
  :: rank == 0 -> size = TEAMS
#else
  :: rank == 0 -> atomic { size = tickets[counter]; tickets[counter] = CLOSED }
#endif
  :: else -> size > 0
  fi;
  atomic { counter = CREW_COUNTER; block = 0 }
}

inline run_plain_step() {
  if
  :: program[step] == Decision -> decide(true)
  :: program[step] == Single ->
    gather();
    if
    :: ok && rank == 0 -> work()
    :: else
    fi
  :: program[step] == Wide ->
    begin_stage();
    task = rank;
    do
    :: ok && task < TASKS -> work(); task = task + size
    :: else -> task = 0; break
    od
  fi
}

inline run_program(i) {
  atomic { begin_launch(i) };
  atomic {
    finished == TEAMS;
    for (i : 0 .. STEPS - 1) { assert(failed == launch || complete(i)) }
  }
}
