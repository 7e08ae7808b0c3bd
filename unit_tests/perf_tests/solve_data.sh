#!/usr/bin/env bash
# Runs seira_solve, which is $1, on the real matrices under the data folder $2.
set -euo pipefail
# shellcheck source=unit_tests/perf_tests/expect.sh
source "$(dirname "$0")/expect.sh"
[ -n "${2:-}" ] || { echo "skipped: SEIRA_TEST_DATA is not set"; exit 77; }

solve=("$1" --samples 1 --no-peers)
while IFS=$'\t' read -r name _ _ rows _ _ _ levels _ _ bad_diagonals; do
  file=$2/matrices/$name.mtx.xz
  expect 0 "$rows rows, .* $levels levels" "${solve[@]}" --values benchmark - < <(xzcat "$file")
  if [ "$bad_diagonals" = 0 ]; then
    expect 0 "$rows rows" "${solve[@]}" --triangle upper - < <(xzcat "$file")
  else
    expect 2 'row [0-9]+ .*diagonal' "${solve[@]}" --values file - < <(xzcat "$file")
  fi
done < <(tail -n +2 "$2/matrices/index.tsv")
