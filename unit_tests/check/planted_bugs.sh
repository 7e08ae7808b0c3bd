#!/usr/bin/env bash
# Runs the example of PlantBugs.cmake, as one rank with the bug $BUG, or with none if that is 0.
# $1 is the program.
set -uo pipefail
output=$(SEIRA_CHECK=1 "$1" 2>&1)
echo "$output"

# The reports have each text.
finds() {
  local text
  for text in "$@" 'Seira: the checker found'; do
    grep -qF -- "$text" <<<"$output" || { echo "missing: $text"; exit 1; }
  done
}

# On a GPU, MPI is given mirrors, whose names end in _mirror.
case $BUG in
  0) grep -q 'the answers agree' <<<"$output" && ! grep -q Seira <<<"$output" ;;
  1) finds 'race on View "even"' 'then read by parallel_for "pack" on instance "first_row"' \
    'first_row.wait(main.record())' ;;
  2) finds 'race on View "send' 'then read by MPI_Isend on the host' 'last_row.fence()' ;;
  3) finds 'race on View "ghosts' 'first written by MPI_Irecv' 'MPI_Wait on its request' ;;
  4) finds 'race on View "source"' 'first written by sync_device "source" on instance "first_row"' ;;
  5) finds 'first written by create_mirror_view_and_copy' 'then read by host_access' 'main.fence()' ;;
  *) exit 2 ;;
esac
