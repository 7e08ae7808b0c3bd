/* How a mailbox-only launch learns that a slot was left unfilled: `Release::Deferred` of
   include/Seira/ordered/impl/protocol.hpp. Memory is weak here. A block's value reaches the others
   at any time after its `put`, unless its team's release forces it to. A block may skip its `put`,
   and asks for the value of any earlier one. */

/* Only with few teams does one of them owe the release of several blocks. */
#ifdef TWO_TEAMS
#define TEAMS 2
#define BLOCKS 5
#else
#define TEAMS 3
#define BLOCKS 4
#endif

byte tickets, room, finished;
bool failed;
/* By block. A flag is 0, or 1 more than the team on which the block has returned. */
byte flag[BLOCKS], team_of[BLOCKS];
bool put[BLOCKS], visible[BLOCKS];
/* By team: the block below which its writes are released. */
byte released[TEAMS];

#ifdef TRUST_THE_FLAG
#define has_ended(b) (flag[b] > 0)
#else
#define has_ended(b) (flag[b] > 0 && released[flag[b] - 1] > b)
#endif

inline release_before(end) {
  d_step {
    for (i : 0 .. BLOCKS - 1) { visible[i] = visible[i] || (put[i] && team_of[i] == rank) };
    i = 0;
    released[rank] = end
  }
}

inline get(producer) {
  do
  /* The value gets there on its own. */
  :: atomic { put[producer] -> visible[producer] = true }; break
  :: has_ended(producer) ->
    if
    :: !visible[producer] -> assert(!put[producer]); failed = true; ok = false
    :: else
    fi;
    break
#ifndef NO_RELEASE_WHILE_WAITING
  :: released[rank] < block -> release_before(block)
#endif
  :: failed -> ok = false; break
  od
}

proctype team(byte rank) {
  byte block, other, i;
  bool ok = true, owes_release;
  atomic { room > 0 -> room-- };
  do
  :: atomic { block = (failed -> BLOCKS : tickets); tickets++ };
    if
    :: block >= BLOCKS -> break
    :: else
    fi;
    if
    :: block > 0 -> atomic { select (other : 0 .. block - 1) }; get(other); other = 0
    :: skip
    fi;
    if
    :: ok -> atomic { put[block] = true; team_of[block] = rank }
    :: ok
    :: else -> owes_release = false; break
    fi;
    flag[block] = rank + 1;
    owes_release = block + TEAMS < BLOCKS;
    if
    :: !owes_release -> release_before(block + 1)
    :: else
    fi
  od;
  if
#ifndef NO_LAST_RELEASE
  :: owes_release -> release_before(BLOCKS)
#endif
  :: else
  fi;
  atomic { room++; finished++ }
}

init {
  byte i;
  atomic {
    select (i : 1 .. TEAMS);
    room = i;
    for (i : 0 .. TEAMS - 1) { run team(i) }
  };
  finished == TEAMS
}
