#!/usr/bin/env bash
# Tests the example of preconditioned conjugate gradients, which is $1, on Matrix Market input. With
# a second argument, data=FOLDER, it solves a stiffness matrix of the outside data instead.
set -euo pipefail
# shellcheck source=unit_tests/perf_tests/expect.sh
source "$(dirname "$0")/expect.sh"
if [ $# = 2 ]; then
  file=${2#data=}/matrices/s3rmt3m3.mtx.xz
  [ -f "$file" ] || { echo "skipped: SEIRA_TEST_DATA has no matrices"; exit 77; }
  expect 0 'the answers agree' "$1" - < <(xzcat "$file")
  exit 0
fi
banner='%%MatrixMarket matrix coordinate real'

# ILU(0) of a tridiagonal matrix is exact.
expect 0 '^1 iterations in one launch and 1 in' "$1" - \
  <<<"$banner symmetric"$'\n3 3 5\n1 1 2\n2 1 1\n2 2 4\n3 2 1\n3 3 5'

# The Laplacian of a square of 30 x 30 nodes.
laplacian() {
  printf '%s symmetric\n900 900 2640\n' "$banner"
  for row in {1..900}; do
    echo "$row $row 4"
    if ((row % 30 != 1)); then echo "$row $((row - 1)) -1"; fi
    if ((row > 30)); then echo "$row $((row - 30)) -1"; fi
  done
}
expect 0 '^([1-9][0-9]) iterations in one launch and \1 in' "$1" - < <(laplacian)

expect 2 'row 1 has a zero pivot' "$1" - <<<"$banner symmetric"$'\n2 2 3\n1 1 1\n2 1 1\n2 2 1'
expect 2 'positive definite' "$1" - <<<"$banner symmetric"$'\n2 2 2\n1 1 1\n2 2 -1'
expect 2 'needs a symmetric matrix' "$1" - <<<"$banner general"$'\n2 2 3\n1 1 1\n2 1 1\n2 2 1'
expect 2 'must be real, square' "$1" - <<<"$banner general"$'\n1 2 1\n1 1 2'
