/* The crew of include/Seira/program/impl/meetings.hpp and crew.hpp, on top of the protocol. A model
   defines TEAMS, STEPS, TASKS, LAST_SERIAL and `tasks_of(step)` first. */

#define BLOCKS TEAMS
#ifndef ANNOUNCEMENT_RING
#define ANNOUNCEMENT_RING 4
#endif
#define CONFIRMED_EVERY (ANNOUNCEMENT_RING / 2)
/* Above this many arrivals, a barrier ends by flags. */
#define POLLED 2
#include "protocol.h"

/* Stages of TASKS, two and one tasks, a reduction of two that all join, a predicate, a pure one, the
   start of a loop's trip, and an ordered stage. */
mtype = { Wide, Narrow, Single, Shared, Decision, Pure, Trip, Ordered };

mtype program[STEPS];
/* The tasks that each step has done. */
byte done[STEPS];
byte arrivals, passed, announced[ANNOUNCEMENT_RING], announced_value[ANNOUNCEMENT_RING];
/* What late teams read. */
byte notice, first_size, awaited_step, board_expected, board_serial;
bool dismissed;
/* A pure predicate has broken its promise, so only the failure and the end are checked. */
bool parted;

#define CREW_STATE \
  TEAM_STATE; byte rank, step, task, size, workers, ordered, expected, serial, value, unchecked; \
  mtype kind; byte tasks

#define least(a, b) ((a) < (b) -> (a) : (b))
#define most(a, b) ((a) > (b) -> (a) : (b))
#define complete(s) (done[s] == tasks_of(s))
#define is_stage(s) (program[s] != Decision && program[s] != Pure && program[s] != Trip)

hidden byte each, stages_between;

inline follows_earlier_steps() {
  for (each : 1 .. step) { assert(parted || complete(each - 1)) }
}

/* A task may abort. */
inline work() {
  atomic {
    d_step { follows_earlier_steps(); assert(parted || !complete(step)) };
    if
    :: done[step]++
#ifndef NO_ABORTS
    :: fail()
#endif
    fi
  }
}

/* What each team does for itself may overlap the next stage, but nothing after that. */
inline work_for_itself() {
  d_step {
    follows_earlier_steps();
    stages_between = 0;
    for (each : step + 1 .. STEPS - 1) {
      assert(parted || stages_between == 0 || done[each] == 0);
      stages_between = stages_between + is_stage(each)
    };
    skip
  }
}

#define slot (serial % ANNOUNCEMENT_RING)

/* `unchecked` is one more than the team's own result. */
inline check_last_decision() {
  if
#ifndef NO_CHECK
  :: ok && unchecked > 0 ->
    spin(announced[slot] == serial);
    if
    :: atomic { ok && announced_value[slot] != unchecked - 1 -> fail() }
    :: else
    fi;
    unchecked = 0
#endif
  :: else
  fi
}

#define uncounted(teams) (teams == 1)
#define by_flags(teams) (teams > 1 && workers > POLLED)
#ifdef NEW_TEAMS_DO_NOT_WAIT
#define waits(teams) (rank < teams && rank < workers)
#else
#define waits(teams) (rank < teams)
#endif

inline meet(teams) {
  if
  :: ok && teams > ordered ->
    atomic {
      expected = expected + workers - uncounted(teams);
      if
      :: rank >= uncounted(teams) && rank < workers ->
        arrivals++;
        value = by_flags(teams) && arrivals == expected
      :: else -> value = false
      fi
    };
    if
    :: value -> passed = most(passed, expected)
    :: else
    fi;
    check_last_decision();
    if
    :: ok && waits(teams) && by_flags(teams) -> spin(passed >= expected)
    :: ok && waits(teams) && !by_flags(teams) -> spin(arrivals >= expected)
    :: else
    fi;
    atomic { workers = uncounted(teams); ordered = teams; value = 0 }
  :: else
  fi
}

inline await_everyone() { workers = size; ordered = (size == 1) }

/* `task` is the number of teams that evaluate. The result is in `value`. */
inline decide() {
  atomic { task = (kind == Pure -> most(workers, 1) : 1) };
  meet(task);
  check_last_decision();
  serial++;
  if
  :: ok && rank < task ->
    if
    :: kind == Decision -> work()
    :: kind == Pure -> work_for_itself()
#ifdef IMPURE
    :: atomic { kind == Pure && rank > 0 -> parted = true; value = 1 }
#endif
    :: atomic { kind == Trip -> value = tickets[0] }
    fi;
    if
    :: atomic { ok && rank == 0 -> announced[slot] = serial; announced_value[slot] = value }
    :: else
    fi
  :: ok && rank >= task ->
    atomic { spin(announced[slot] == serial); value = announced_value[slot] }
  :: else
  fi;
  atomic {
    unchecked = (rank > 0 && rank < task -> value + 1 : 0);
    if
#ifndef FORGET_DECIDERS
    :: task > 1 -> workers = task
#endif
    :: else -> workers = (workers == 1 -> 0 : workers); ordered = size
    fi;
    if
#ifndef NO_CONFIRMATION
    :: serial % CONFIRMED_EVERY == 0 -> await_everyone()
#endif
    :: else
    fi;
    task = 0
  }
}

inline begin_stage(count) {
  atomic { task = least(count, size) };
  meet(task);
  atomic { workers = most(workers, task); ordered = (workers == 1); task = 0 }
}

/* The chief's patience may end at any time. A team that is let in later finds the crew's step. */
inline assemble() {
  atomic { rank = block; counter = CREW_COUNTER; block = 0 };
  if
#ifdef HARDWARE_INDICES
  :: atomic { rank == 0 -> first_size = TEAMS; notice = TEAMS }
#else
  :: atomic { rank == 0 -> first_size = tickets[0]; notice = first_size }
#endif
  :: else -> spin(notice > rank || dismissed)
  fi;
  if
  :: atomic { ok && rank < first_size -> size = first_size; ordered = size }
  :: ok && rank >= first_size && rank < notice ->
    atomic {
      step = awaited_step;
      expected = board_expected;
      serial = board_serial;
      size = notice;
      await_everyone()
    };
    meet(1);
    step++
  :: else -> step = STEPS + 1
  fi
}

inline begin_trip() {
  if
  :: size < TEAMS ->
    decide();
    if
    :: ok && value > size ->
      atomic { size = value; value = 0; await_everyone() };
      if
      :: atomic { rank == 0 -> awaited_step = step; board_expected = expected; board_serial = serial };
        notice = size
      :: else
      fi;
#ifdef NO_WELCOME
      atomic { workers = 0; ordered = size }
#else
      meet(1)
#endif
    :: else -> value = 0
    fi
  :: else
  fi
}

inline run_plain_step() {
  atomic { kind = program[step]; tasks = tasks_of(step) };
  if
  :: kind == Trip -> begin_trip()
  :: kind == Decision || kind == Pure ->
    decide();
    /* The other result skips a step. */
    atomic { step = step + (value > 0 && step + 1 < STEPS); value = 0 }
  :: else ->
    begin_stage(tasks);
    task = rank;
    do
    :: ok && task < tasks -> work(); task = task + size
    :: else -> task = 0; break
    od;
    if
    :: kind == Shared ->
      atomic { task = least(tasks, size) };
      meet(task);
      atomic { workers = task; ordered = task };
      if
      :: ok && rank < task -> assert(parted || complete(step)); work_for_itself()
      :: else
      fi;
      task = 0
    :: else
    fi
  fi
}

inline end_program() {
  if
#ifndef NO_DISMISSAL
  :: ok && rank == 0 -> dismissed = true
#endif
  :: else
  fi;
  check_last_decision()
}

inline run_program(i) {
  atomic { begin_launch(i) };
  atomic {
    finished == TEAMS;
    assert(!parted || failed == launch);
    for (i : 0 .. STEPS - 1) { assert(failed == launch || complete(i)) }
  }
}
