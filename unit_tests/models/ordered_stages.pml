/* Ordered work inside a crew, as in include/Seira/program/impl/ordered_stage.hpp. A program
   executes the same work three times, and an epoch ends before the third. Before the second
   comes any other kind of step. Each block waits for an earlier one by its flag or its mailbox
   slot. */

#define TEAMS 3
#define STEPS 4
#define TASKS 3
/* The numbers that the launch takes for its own teams are left out, so the third execution has the
   serial numbers of the first. */
#define LAST_SERIAL (2 * TASKS)
#define tasks_of(s) (program[s] == Wide || program[s] == Ordered -> TASKS : 1)
#include "crew.h"

/* The policy's limit of teams. */
byte max_teams;
/* By block: its slot's tag, and the number of the latest step in which it wrote, from 1. */
byte tag[TASKS], written[TASKS];

/* Each team clears its share. */
inline begin_epoch() {
#ifndef NO_BARRIER_BEFORE_CLEARING
  begin_stage(size);
#endif
  task = rank;
  do
#ifndef NO_EPOCH_CLEARING
  :: ok && task < TASKS ->
    atomic { tag[task] = 0; flags[task % RING] = 0; task = task + size }
#endif
  :: else -> atomic { task = 0; used = 0 }; break
  od
}

inline run_block() {
  if
  :: block > 0 ->
    atomic { select (task : 0 .. block - 1) };
    if
    :: skip -> spin(reached(task, SIGNALLED))
    :: skip -> spin(tag[task] == first_serial + task)
    fi;
    atomic { assert(!ok || written[task] == step + 1); task = 0 }
  :: else
  fi;
  if
  :: ok -> work()
  :: else
  fi;
  if
  :: ok ->
    atomic {
      assert(written[block] <= step);
      written[block] = step + 1;
      tag[block] = first_serial + block
    };
    publish(RETURNED)
  :: else
  fi
}

inline run_ordered_step() {
  if
  :: used + TASKS > LAST_SERIAL -> begin_epoch()
  :: else
  fi;
  atomic {
    teams = (max_teams < size -> max_teams : size);
    first_serial = used + 1;
#ifndef SAME_SERIALS
    used = used + TASKS
#endif
  };
  begin_stage(teams);
  if
  :: ok && rank < teams ->
    block = rank;
    do
    :: ok && block < TASKS ->
      run_block();
      if
      :: ok && teams < TASKS ->
        atomic { block = tickets[counter] + teams - drawn; tickets[counter]++ }
      :: else -> break
      fi
    :: else -> break
    od
  :: else
  fi;
  atomic {
    block = 0;
#ifndef SAME_TICKETS
    drawn = drawn + (teams < TASKS -> TASKS : 0)
#endif
  }
}

proctype team(byte hardware_rank) {
  CREW_STATE;
  /* The serial numbers and tickets that the ordered stages so far have taken. */
  byte used, drawn;
  byte teams;
  arrive(hardware_rank);
  assemble();
  do
  :: ok && step < STEPS ->
    if
    :: program[step] == Ordered -> run_ordered_step()
    :: else -> run_plain_step()
    fi;
    step++
  :: else -> break
  od;
  end_program();
  leave()
}

init {
  byte i;
  atomic {
    for (i : 0 .. STEPS - 1) { program[i] = Ordered };
    if
    :: program[1] = Wide
    :: program[1] = Single
    :: program[1] = Decision
    fi;
    select (max_teams : 1 .. TEAMS)
  };
  run_program(i)
}
