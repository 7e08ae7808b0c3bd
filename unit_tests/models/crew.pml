/* The stage loop of include/Seira/program/crew.hpp on top of the protocol, for every program of
   STEPS steps: stages for the whole crew, stages of one task, and decisions. Any task may abort. */

#define TEAMS 3
#define BLOCKS TEAMS
#define STEPS 4
#define TASKS 3
#define ANNOUNCEMENT_RING 2
#include "protocol.h"

mtype = { Wide, Single, Decision, Settled, Chief, Spread };

mtype program[STEPS];
/* The tasks that each step has done. */
byte done[STEPS];
byte size, arrivals, announced[ANNOUNCEMENT_RING];

#define complete(s) (done[s] == (program[s] == Wide -> TASKS : 1))

inline work() {
  atomic {
    assert(step == 0 || complete(step - 1));
    assert(!complete(step));
    if
    :: done[step]++
    :: ok = false; failed = launch
    fi
  }
}

inline spin(condition) {
  if
  :: condition
  :: failed == launch -> ok = false
  fi
}

inline arrive(all_wait) {
  atomic {
    expected = expected + size - !all_wait;
    unconfirmed = 0;
    arrivals = arrivals + (all_wait || block > 0)
  };
  if
  :: all_wait || block == 0 -> spin(arrivals >= expected)
  :: else
  fi
}

inline gather() {
  if
#ifdef NO_CONFIRMATION
  :: state == Spread -> arrive(false)
#else
  :: state == Spread || unconfirmed == ANNOUNCEMENT_RING -> arrive(false)
#endif
  :: else
  fi;
  state = Chief
}

inline decide(evaluates) {
  gather();
  serial++;
  if
  :: ok && block == 0 ->
    if
    :: evaluates -> work()
    :: else
    fi;
    if
    :: ok -> announced[serial % ANNOUNCEMENT_RING] = serial
    :: else
    fi
  :: ok && block > 0 -> spin(announced[serial % ANNOUNCEMENT_RING] == serial)
  :: else
  fi;
  atomic { unconfirmed++; state = Settled }
}

inline muster() {
  if
  :: block == 0 ->
    /* Its patience may end at any time. */
#ifdef HARDWARE_INDICES
    size = TEAMS;
#else
    atomic { size = tickets[turn]; close_tickets() };
#endif
    publish(block, SIGNALLED, ok)
  :: else -> await(0, SIGNALLED, ok)
  fi
}

inline run_step() {
  if
  :: program[step] == Decision -> decide(true)
  :: program[step] == Single ->
    gather();
    if
    :: ok && block == 0 -> work()
    :: else
    fi
  :: program[step] == Wide ->
    if
    :: state == Spread -> arrive(true)
    :: state == Chief -> decide(false)
    :: else
    fi;
    atomic { state = Spread; task = block };
    do
    :: ok && task < TASKS -> work(); task = task + size
    :: else -> task = 0; break
    od
  fi
}

proctype team(byte rank) {
  byte block, round, step, task, expected, serial, unconfirmed;
  mtype state = Settled;
  bool ok = true;
  become_resident(rank);
  draw(block, rank, round);
  if
  :: block < BLOCKS ->
    muster();
    do
    :: ok && step < STEPS -> run_step(); step++
    :: else -> break
    od;
    if
    :: ok -> publish(block, RETURNED, ok)
    :: else
    fi
  :: else
  fi;
  leave()
}

init {
  byte i;
  atomic {
    for (i : 0 .. STEPS - 1) {
      if
      :: program[i] = Wide
      :: program[i] = Single
      :: program[i] = Decision
      fi
    };
    begin_launch(i);
    for (i : 0 .. TEAMS - 1) { run team(i) }
  };
  atomic {
    finished == TEAMS;
    for (i : 0 .. STEPS - 1) { assert(failed == launch || complete(i)) }
  }
}
