/* Three launches of an ordered kernel, the last in a new epoch. A block may wait on any earlier
   one, signal early, or abort. */

#define TEAMS 3
#define BLOCKS 4
#define LAUNCHES 3
#define LAST_SERIAL (2 * BLOCKS)
#include "protocol.h"

/* How often each block has run in this launch. */
byte written[BLOCKS];

proctype team(byte rank) {
  TEAM_STATE;
  byte other;
  arrive(rank);
  do
  :: block >= BLOCKS -> break
  :: else ->
    if
    :: block > 0 ->
      atomic { select (other : 0 .. block - 1) };
      spin(reached(other, SIGNALLED));
      atomic { assert(!ok || written[other] == 1); other = 0 }
    :: skip
    fi;
    if
    :: ok -> fail()
    :: ok -> written[block]++
    :: ok ->
      written[block]++;
      publish(SIGNALLED);
      if
      :: ok -> fail()
      :: skip
      fi
    :: else
    fi;
    /* A block that has failed never signals its return, and its team leaves. */
    if
    :: ok -> publish(RETURNED)
    :: else -> break
    fi;
#ifdef HARDWARE_INDICES
    block = (failed == launch -> CLOSED : block + TEAMS)
#else
    atomic { block = tickets[counter]; tickets[counter]++ }
#endif
  od;
  atomic { block = 0; leave() }
}

init {
  byte i;
  do
  :: launch == LAUNCHES -> break
  :: else ->
    atomic { begin_launch(i) };
    atomic {
      finished == TEAMS && _nr_pr == 1;
      for (i : 0 .. BLOCKS - 1) {
        assert(written[i] == 1 || (written[i] == 0 && failed == launch));
        written[i] = 0
      }
    }
  od
}
