#!/usr/bin/env bash
# Has Spin search all states of the model $1, and find the fault in each of its broken variants.
set -euo pipefail
command -v spin >/dev/null || { echo "skipped: spin is not installed"; exit 77; }
model=$1
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cp "$(dirname "$0")"/{protocol.h,crew.h,"$model.pml"} "$folder"
cd "$folder"

# verify PATTERN [DEFINE]...
verify() {
  spin -a "${@:2}" "$model.pml" >result || { cat result; exit 1; }
  # A fault is found sooner than the verifier could be optimised.
  cc "-O$([ "$1" = 'errors: 0' ] && echo 1 || echo 0)" -w -DSAFETY -DNOFAIR -DMEMLIM=4096 -o pan pan.c
  ./pan -n -w24 -m10000 >result || true
  if ! grep -q "$1" result || grep -qi -e 'depth too small' -e 'reached -DMEMLIM' result; then
    echo "$model ${*:2}: expected \"$1\", but got:"
    cat result
    exit 1
  fi
  echo "$model ${*:2}: $1;$(grep 'states, stored' result)"
}

hang='pan:1: invalid end state'
wrong='pan:1: assertion violated'
verify 'errors: 0'
case $model in
  ordered)
    verify "$hang" -DHARDWARE_INDICES
    verify "$wrong" -DNO_EPOCH_CLEARING
    verify 'errors: 1' -DNO_CLEARING_WAIT
    verify 'errors: 1' -DNO_RING_WAIT
    ;;
  crew)
    verify "$wrong" -DNEW_TEAMS_DO_NOT_WAIT
    verify "$wrong" -DFORGET_DECIDERS
    verify 'errors: 0' -DLATE
    verify "$hang" -DLATE -DHARDWARE_INDICES
    verify "$hang" -DLATE -DNO_CONFIRMATION
    verify 'errors: 1' -DLATE -DNO_WELCOME
    verify "$hang" -DLATE -DNO_DISMISSAL
    verify 'errors: 0' -DIMPURE
    verify 'errors: 1' -DIMPURE -DNO_CHECK
    ;;
  ordered_stages)
    verify "$wrong" -DSAME_SERIALS
    verify 'errors: 1' -DSAME_TICKETS
    verify "$wrong" -DNO_EPOCH_CLEARING
    verify 'errors: 1' -DNO_BARRIER_BEFORE_CLEARING
    ;;
  exchange)
    verify "$hang" -DNO_SHARES
    verify "$hang" -DCOURIER_CALLS_THE_GPU
    verify "$wrong" -DNO_BARRIER_AFTER_PACKING
    verify "$wrong" -DNO_WAIT_FOR_THE_SEND
    verify "$wrong" -DONE_TOKEN
    verify 'errors: 0' -DLOST_RANK
    verify "$hang" -DLOST_RANK -DNO_TIMEOUT
    ;;
  vote)
    verify "$wrong" -DFIRST_LANE_RESETS
    verify "$wrong" -DTWO_COUNTS
    ;;
  unfilled)
    verify 'errors: 0' -DTWO_TEAMS
    verify "$wrong" -DTRUST_THE_FLAG
    verify "$hang" -DNO_RELEASE_WHILE_WAITING
    verify "$hang" -DNO_LAST_RELEASE
    ;;
esac
