#!/usr/bin/env bash
# Tests the alignment example, which is $1, on FASTA files; with data=FOLDER, on real ones.
set -euo pipefail
# shellcheck source=unit_tests/perf_tests/expect.sh
source "$(dirname "$0")/../perf_tests/expect.sh"

if [ $# -gt 1 ]; then
  data=${2#data=}
  [ -n "$data" ] || { echo "skipped: SEIRA_TEST_DATA is not set"; exit 77; }
  expect 0 'score 20449$' "$1" "$data"/sequences/MT-{human,orang}.fa
  exit
fi
plain() { printf '>plain\nTTACGTACGTNNACGG\n'; }
expect 0 '16 x 16 letters, score 22$' "$1" <(plain) <(printf '\r\n>odd one\r\nttacg\r\n\r\nTACGTnn\r\nACGg')
expect 2 'empty' "$1" <(plain) /dev/null
expect 2 'no sequence' "$1" <(plain) <(echo '>header alone')
expect 2 'line 3: a second record' "$1" <(plain) <(plain; plain)
expect 2 'line 2: character 49' "$1" <(plain) <(printf '>x\nAC1')
expect 2 'cannot be opened' "$1" <(plain) absent.fa
