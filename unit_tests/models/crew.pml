/* Every program of STEPS steps: stages for the whole crew, stages of one task, and decisions. */

#define TEAMS 3
#define STEPS 4
#define TASKS 3
#define LAST_SERIAL 50
#define complete(s) (done[s] == (program[s] == Wide -> TASKS : 1))
#include "crew.h"

proctype team(byte hardware_rank) {
  CREW_STATE;
  arrive(hardware_rank);
  if
  :: block < BLOCKS ->
    assemble();
    do
    :: ok && step < STEPS -> run_plain_step(); step++
    :: else -> break
    od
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
    }
  };
  run_program(i)
}
