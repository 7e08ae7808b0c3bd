#!/usr/bin/env bash
# Tests the GMRES example, which is $1, on Matrix Market input.
set -euo pipefail
# shellcheck source=unit_tests/perf_tests/expect.sh
source "$(dirname "$0")/expect.sh"
banner='%%MatrixMarket matrix coordinate real general'

# ILU(0) of a tridiagonal matrix is exact.
expect 0 '^1 iterations' "$1" - <<<"$banner"$'\n3 3 7\n1 1 2\n1 2 1\n2 1 3\n2 2 4\n2 3 1\n3 2 1\n3 3 5'
expect 2 'row 1 has a zero pivot' "$1" - <<<"$banner"$'\n2 2 4\n1 1 1\n1 2 1\n2 1 1\n2 2 1'
expect 2 'must be real, square' "$1" - <<<"$banner"$'\n1 2 1\n1 1 2'
