/* HIP's team vote, in backend/hip/device.hpp. One team runs blocks that each have two votes, and
   any set of its threads may return from one block before either.

   A wavefront runs in lock step. Lanes that have returned are masked off until the others have left
   the body too, and the barrier counts the wavefronts that have not ended, wherever they are. */

#define WAVES 3
#define LANES 2
#define THREADS (WAVES * LANES)
#define BLOCKS 2
#define FULL 3
#define BITS(mask) ((mask) % 2 + (mask) / 2)
#ifdef TWO_COUNTS
#define COUNTS 2
#else
#define COUNTS 3
#endif

byte counts[COUNTS];
byte place[WAVES];
byte live = WAVES, arrived;
bit phase;
bool strayed, failed;
/* What the last thread has drawn. Once it has ended, the others find its old ticket. */
byte ticket;

inline release_if_complete() {
  if
  :: arrived > 0 && arrived == live -> arrived = 0; phase = !phase
  :: else
  fi
}

inline barrier() {
  atomic { seen = phase; arrived++; release_if_complete() };
  atomic { phase != seen; seen = 0 }
}

/* The lanes of `here` vote, and those of `yes` vote true. */
inline vote(here, yes) {
#if defined(FIRST_LANE_RESETS)
  /* As HIP's own __syncthreads_count does it. */
  if
  :: wave == 0 && (here & 1) -> counts[0] = 0
  :: else
  fi;
  barrier();
  if
  :: here & 1 -> counts[0] = counts[0] + BITS(yes)
  :: else
  fi;
  barrier();
  count = counts[0];
  barrier()
#else
  at = place[wave];
  counts[at] = counts[at] + BITS(yes);
  atomic { counts[(at + 1) % COUNTS] = 0; place[wave] = (at + 1) % COUNTS };
  barrier();
  atomic { count = counts[at]; at = 0 }
#endif
}

active [WAVES] proctype wavefront() {
  byte wave = _pid, block, runs, count, at, step, stray;
  /* The lanes that are in the kernel and have not failed, and those of them inside the body. */
  byte sound = FULL, inside;
  bit seen;
  do
  :: block >= BLOCKS -> break
  :: else ->
    inside = sound;
    for (step : 1 .. 2) {
      atomic {
        if
        :: block == 0 && inside != 0 ->
          select (stray : 1 .. FULL); inside = inside & ~stray; stray = 0; strayed = true
        :: skip
        fi
      };
      if
      :: inside != 0 ->
        vote(inside, inside);
        atomic {
          if
          :: count != THREADS -> assert(strayed); failed = true; sound = sound & ~inside; inside = 0
          :: else
          fi;
          count = 0
        }
      :: else
      fi
    }
    /* The end of the body, at which the team's first thread abstains. */
    if
    :: sound == 0 -> break
    :: else -> inside = (wave == 0 -> sound & 2 : sound); vote(sound, inside)
    fi;
    if
    :: count != THREADS - 1 -> assert(strayed); failed = true; break
    :: else -> count = 0
    fi;
    if
    :: wave == WAVES - 1 && (sound & 2) -> ticket = (failed -> BLOCKS : block + 1)
    :: else
    fi;
    barrier();
    /* A team that has fallen apart may repeat a block on an old ticket, but not for ever. */
    atomic { block = ticket; runs++; assert(runs <= BLOCKS + 1) }
  od;
  atomic { live--; release_if_complete() }
}
