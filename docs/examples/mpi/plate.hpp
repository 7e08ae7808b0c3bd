// SPDX-License-Identifier: Apache-2.0
#pragma once

// The problem that plate_before.cpp and plate_after.cpp solve: heat on a cylindrical plate, in
// strips of rows, under a source that moves. They also count how often a cell is hot.

#include <mpi.h>

#include <Kokkos_Core.hpp>
#include <concepts>
#include <cstdio>
#include <vector>

namespace Plate {

inline constexpr int rows = 24;  // of each rank
inline constexpr int columns = 40;
inline constexpr int steps = 12;
inline constexpr double hot = 1.5;

inline double source(int step, int column) { return (column + 3 * step) % 8 == 0 ? 1.0 : 0.0; }
inline double start(int row, int column) { return row * (column + 1) % 5; }

/// The weights are powers of two, so that every order of the sum gives the same bits.
KOKKOS_INLINE_FUNCTION double diffused(double own, double neighbours, double heating) {
  return 0.5 * own + 0.125 * neighbours + heating;
}

struct Answer {
  std::vector<double> cells;
  int hot_cells = 0;

  friend bool operator==(const Answer&, const Answer&) = default;
};

/// One rank's share of the answer, from a serial loop over the whole plate.
inline Answer expected(int rank, int ranks) {
  const int all_rows = ranks * rows;
  std::vector<double> now(std::size_t{1} * all_rows * columns);
  const auto cell = [&](int i, int j) -> double& {
    return now[(i + all_rows) % all_rows * columns + (j + columns) % columns];
  };
  for (int n = 0; n < all_rows * columns; ++n) now[n] = start(n / columns, n % columns);
  Answer answer;
  for (int step = 0; step < steps; ++step) {
    std::vector<double> next;
    for (int n = 0; n < all_rows * columns; ++n) {
      const int i = n / columns;
      const int j = n % columns;
      const double around = cell(i - 1, j) + cell(i + 1, j) + cell(i, j - 1) + cell(i, j + 1);
      next.push_back(diffused(cell(i, j), around, source(step, j)));
      answer.hot_cells += i / rows == rank && next.back() > hot ? 1 : 0;
    }
    now = next;
  }
  answer.cells.assign(&cell(rank * rows, 0),
                      &cell(rank * rows, 0) + std::ptrdiff_t{rows} * columns);
  return answer;
}

/// Runs `solve(rank, ranks)` on every rank, and returns an exit status.
template <std::invocable<int, int> Solve>
int run(int argc, char** argv, const Solve& solve) {
  MPI_Init(&argc, &argv);
  Kokkos::initialize(argc, argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const bool same = solve(rank, ranks) == expected(rank, ranks);
  std::puts(same ? "the answers agree" : "the answers DIFFER");
  Kokkos::finalize();
  MPI_Finalize();
  return same ? 0 : 1;
}

}  // namespace Plate
