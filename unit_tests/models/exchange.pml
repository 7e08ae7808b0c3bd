/* Transfers inside programs, in comm/impl/handshake.hpp and ordered/impl/waiting_share.hpp. Each of
   two ranks has a GPU, a courier thread, and two programs that loop over an exchange with the other
   rank. The GPUs start the four programs in any order.

   A team may take a whole multiprocessor, and keeps it until its program ends. A crew is whatever
   teams found room at its start, so one process stands for it; crew.pml covers the inside. */

#define RANKS 2
#define PROGRAMS 2
#define ALL (RANKS * PROGRAMS)
#define MULTIPROCESSORS 4
#define TRIPS 2
#define RANK(p) ((p) / PROGRAMS)
#define PEER(p) (((p) + PROGRAMS) % ALL)

#ifdef NO_SHARES
#define SHARE(p) MULTIPROCESSORS
#else
#define SHARE(p) (MULTIPROCESSORS >> ((p) % PROGRAMS + 1))
#endif

byte taken[RANKS];
/* By program. A message holds the number of the trip that packed it. */
byte started[ALL], arrived[ALL], outgoing[ALL], incoming[ALL];
/* The latest token for which the requests have been started, and for which each has completed. */
byte begun[ALL], sent[ALL], received[ALL];

active [ALL] proctype program() {
  byte p = _pid, teams, trip;
  atomic {
    taken[RANK(p)] < MULTIPROCESSORS;
    teams = MULTIPROCESSORS - taken[RANK(p)];
    teams = (teams < SHARE(p) -> teams : SHARE(p));
    /* Other work may be using some of the room just now. */
    if
    :: teams > 1 -> teams = 1
    :: skip
    fi;
    taken[RANK(p)] = taken[RANK(p)] + teams
  };
  for (trip : 1 .. TRIPS) {
#ifdef LOST_RANK
    if
    :: RANK(p) == 1 -> break
    :: skip
    fi;
#endif
#ifdef NO_BARRIER_AFTER_PACKING
    started[p] = trip;
    outgoing[p] = trip;
#else
    outgoing[p] = trip;
    started[p] = trip;
#endif
    if
#ifdef ONE_TOKEN
    :: arrived[p] != 0
#else
    :: arrived[p] == trip
#endif
#if defined(LOST_RANK) && !defined(NO_TIMEOUT)
    :: timeout -> break
#endif
    fi;
    assert(incoming[p] == trip)
  }
  atomic { taken[RANK(p)] = taken[RANK(p)] - teams; teams = 0; trip = 0 }
}

#ifdef COURIER_CALLS_THE_GPU
/* Such a call may wait until no kernel is running. */
#define AWAKE(p) (taken[RANK(p)] == 0)
#else
#define AWAKE(p) true
#endif

/* The courier's steps for one program. MPI moves a message once both sides have started. */
active [ALL] proctype courier() {
  byte p = _pid - ALL;
end:
  do
  :: d_step { AWAKE(p) && started[p] != begun[p] -> begun[p] = started[p] }
  :: d_step {
       received[p] != begun[p] && sent[PEER(p)] != begun[PEER(p)] ->
       incoming[p] = outgoing[PEER(p)]; received[p] = begun[p]; sent[PEER(p)] = begun[PEER(p)]
     }
#ifdef NO_WAIT_FOR_THE_SEND
  :: d_step { arrived[p] != begun[p] && received[p] == begun[p] -> arrived[p] = begun[p] }
#else
  :: d_step {
       arrived[p] != begun[p] && received[p] == begun[p] && sent[p] == begun[p] ->
       arrived[p] = begun[p]
     }
#endif
  od
}
