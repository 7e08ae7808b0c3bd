/* Every program of STEPS steps. With LATE, teams start at any time and tasks may abort. With
   IMPURE, a pure predicate may break its promise. Each has the kinds of step that matter to it. */

#define TEAMS 3
#define TASKS 3
#define LAST_SERIAL 50
#define tasks_of(s) \
  (program[s] == Wide -> TASKS : \
    (program[s] == Narrow || program[s] == Shared -> 2 : program[s] == Single || program[s] == Decision))
#ifdef LATE
#define STEPS 3
#define ANNOUNCEMENT_RING 2
#else
#define STEPS 4
#define NO_ABORTS
#endif
#include "crew.h"

proctype team(byte hardware_rank) {
  CREW_STATE;
#ifdef LATE
  arrive(hardware_rank);
  assemble();
#else
  atomic { rank = hardware_rank; counter = CREW_COUNTER; size = TEAMS; ordered = TEAMS };
#endif
  do
  :: ok && step < STEPS -> run_plain_step(); step++
  :: else -> break
  od;
  end_program();
  leave()
}

init {
  byte i;
  atomic {
    for (i : 0 .. STEPS - 1) {
      if
      :: program[i] = Wide
#if defined(LATE)
      :: program[i] = Trip
      :: program[i] = Decision
#elif defined(IMPURE)
      :: program[i] = Narrow
      :: program[i] = Pure
#else
      :: program[i] = Shared
      :: i > 0 -> program[i] = Narrow
      :: i > 0 -> program[i] = Single
      :: i > 0 -> program[i] = Decision
      :: i > 0 -> program[i] = Pure
#endif
      fi
    }
  };
  run_program(i)
}
