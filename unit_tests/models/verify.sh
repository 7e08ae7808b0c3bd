#!/usr/bin/env bash
# Has Spin search all states of the model $1, and find the fault in each of its broken variants.
set -euo pipefail
command -v spin >/dev/null || { echo "skipped: spin is not installed"; exit 77; }
model=$1
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cp "$(dirname "$0")"/{protocol.h,"$model.pml"} "$folder"
cd "$folder"

# verify PATTERN [DEFINE]
verify() {
  spin -a "${@:2}" "$model.pml" >/dev/null
  cc -O1 -w -DSAFETY -DNOFAIR -DMEMLIM=4096 -o pan pan.c
  ./pan -n -w26 -m10000 >result || true
  if ! grep -q "$1" result || grep -qi -e 'depth too small' -e 'reached -DMEMLIM' result; then
    echo "$model ${2:-}: expected \"$1\", but got:"
    cat result
    exit 1
  fi
  echo "$model ${2:-}: $1;$(grep 'states, stored' result)"
}

verify 'errors: 0'
verify 'pan:1: invalid end state' -DHARDWARE_INDICES
if [ "$model" = ordered ]; then
  verify 'pan:1: assertion violated' -DNO_EPOCH_CLEARING
  verify 'errors: 1' -DNO_RING_WAIT
else
  verify 'pan:1: invalid end state' -DNO_CONFIRMATION
fi
