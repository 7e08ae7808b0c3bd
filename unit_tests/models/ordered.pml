/* Three launches of an ordered kernel, the last in a new epoch. A block may wait on any earlier
   one, signal early, or abort. */

#define TEAMS 3
#define BLOCKS 4
#define LAUNCHES 3
#include "protocol.h"

/* How often each block has run in this launch. */
byte written[BLOCKS];

proctype team(byte rank) {
  byte block, round, other;
  bool ok = true;
  become_resident(rank);
  do
  :: draw(block, rank, round);
    if
    :: block >= BLOCKS -> break
    :: else
    fi;
    if
    :: block > 0 ->
      atomic { select (other : 0 .. block - 1) };
      await(other, SIGNALLED, ok);
      atomic { assert(!ok || written[other] == 1); other = 0 }
    :: skip
    fi;
    if
    :: ok -> fail(ok)
    :: ok -> written[block]++
    :: ok ->
      written[block]++;
      publish(block, SIGNALLED, ok);
      if
      :: fail(ok)
      :: skip
      fi
    :: else
    fi;
    /* A block that has failed never signals its return, and its team leaves. */
    if
    :: ok -> publish(block, RETURNED, ok)
    :: else -> break
    fi
  od;
  leave()
}

init {
  byte i;
  do
  :: launch == LAUNCHES -> break
  :: else ->
    atomic {
      begin_launch(i);
      for (i : 0 .. TEAMS - 1) { run team(i) }
    };
    atomic {
      finished == TEAMS && _nr_pr == 1;
      for (i : 0 .. BLOCKS - 1) {
        assert(written[i] == 1 || (written[i] == 0 && failed == launch));
        written[i] = 0
      };
      end_launch()
    }
  od
}
