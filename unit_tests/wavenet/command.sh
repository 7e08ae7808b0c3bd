#!/usr/bin/env bash
# Tests the command line of seira_wavenet, which is $1.
set -euo pipefail
# shellcheck source=unit_tests/perf_tests/expect.sh
source "$(dirname "$0")/../perf_tests/expect.sh"
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
tiny=("$1" --dilations '1,3' --residual 4 --skip 5 --classes 16 --samples 50)
header='layers 1 residual 1 skip 1 classes 2 max_dilation 1 batch 1 samples 2 seed 1'

expect 0 'usage: seira_wavenet' "$1" --help
expect 0 '2 layers, .* batch 2, 50 samples: [0-9.]+ kHz' "${tiny[@]}" --batch 2 --wav "$folder/a.wav"
expect 0 '^244$' stat -c %s "$folder/a.wav"
expect 2 'cannot write' "${tiny[@]}" --wav "$folder/absent/a.wav"
expect 2 'Eprev.npy: No such file' "${tiny[@]}" --weights "$folder"
expect 2 'a.wav: not a .npy file' "${tiny[@]}" --conditioning "$folder/a.wav"
expect 2 '--layers is 3, but --dilations lists 2' "${tiny[@]}" --layers 3
expect 2 'a dilation is "0"' "$1" --dilations 1,0
expect 2 '--residual is "9999"' "$1" --residual 9999
expect 1 '(sample|logit) .* is ' "$1" --check <(printf '%s\n' "$header" 'y 0 0' 'logits 9 9')
expect 2 'line 2: expected y with 2 values' "$1" --check <(printf '%s\n' "$header" 'y 0')
expect 2 'needs one y line' "$1" --check <(printf '%s\n' "$header" 'y 0 0')
