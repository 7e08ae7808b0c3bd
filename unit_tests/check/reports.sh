#!/usr/bin/env bash
# Tests the settings of the checker and the trace. $1 is racy_program.cpp, and $2 counting_tool.cpp.
set -euo pipefail
# shellcheck source=unit_tests/perf_tests/expect.sh
source "$(dirname "$0")/../perf_tests/expect.sh"
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

# reports COUNT SETTING...
reports() {
  local output
  output=$(env "${@:2}" "$program" 2>&1)
  [ "$(grep -c 'race on View' <<<"$output")" = "$1" ] || { echo "not $1 reports: $output"; exit 1; }
}
program=$1

reports 0 SEIRA_CHECK=0
# Both Views race at the same two lines, and a definite race comes later.
reports 2 SEIRA_CHECK=1
summary=$(SEIRA_CHECK=1 "$program" 2>&1 | tail -3 | sed 's|[^ ]*racy_program.cpp:[0-9]*|LINE|g')
[ "$summary" = 'Seira: the checker found 1 definite race and 1 possible race
  definite: LINE and LINE, 1 time, on "other"
  possible: LINE and LINE, 10 times, on "early", "late"' ] || { echo "$summary"; exit 1; }
expect 3 'SEIRA_CHECK_BYTES is "4M"' env SEIRA_CHECK=1 SEIRA_CHECK_BYTES=4M "$1"
expect 0 'written by parallel_for "add"' env SEIRA_CHECK=1 "$1"
expect 3 'thrown: Seira: possible race on View "early"' env SEIRA_CHECK=throw "$1"
expect 3 'SEIRA_CHECK is "yes"' env SEIRA_CHECK=yes "$1"
expect 0 'the tool saw 1 late, 1 done, 6 add' env SEIRA_CHECK=1 KOKKOS_TOOLS_LIBS="$2" "$1"
expect 0 'race on View "late"' env SEIRA_CHECK=1 KOKKOS_TOOLS_LIBS="$2" "$1"

expect 3 'cannot write the file of SEIRA_TRACE' env SEIRA_TRACE="$folder/absent/trace.json" "$1"
reports 0 SEIRA_TRACE="$folder/trace-%p.json"
command -v python3 >/dev/null || { echo "skipped: reading the trace needs python3"; exit 77; }
python3 "$(dirname "$0")/trace_test.py" "$folder"/trace-[0-9]*.json
