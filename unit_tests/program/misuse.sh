#!/usr/bin/env bash
# Runs the build command in its arguments, which must give Seira's five messages and no other error.
set -uo pipefail
errors=$(LC_ALL=C "$@" 2>&1 | grep -E ': error|error:')
echo "$errors"
for message in "a stage's body" "a team stage's body" "a reduction stage's body" "a predicate" \
  "after() takes"; do
  grep -qF "Seira: $message" <<<"$errors" || exit 1
done
! grep -qv 'Seira: ' <<<"$errors"
