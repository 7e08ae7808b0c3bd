#!/usr/bin/env bash
# Runs the build command in its arguments, which must give Seira's own messages and no other error.
set -uo pipefail
errors=$(LC_ALL=C "$@" 2>&1 | grep -E ': error|error:')
echo "$errors"
for message in "a stage's body" "a team stage's body" "a reduction stage's body" "a predicate" \
  "after() takes" "a range stage's functor" "an MDRange stage's functor" "a single stage's" \
  "a reduction stage needs" "a result View has" "only a reduce_stage" "only a stage of blocks or teams has" \
  "only a RangePolicy" "this call takes a View" "an OffsetView cannot" "a new View is managed" \
  "give one extent" "a View over existing memory" "a recurrence's const operator()" \
  "a recurrence needs" "a recurrence with a result" "a recurrence's init and join"; do
  grep -qF "Seira: $message" <<<"$errors" || exit 1
done
! grep -qv 'Seira: ' <<<"$errors"
