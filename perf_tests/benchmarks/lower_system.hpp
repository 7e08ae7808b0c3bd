// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/make_view.hpp>
#include <Seira/sparse/triangular_solver.hpp>

#include "benchmarks/timing.hpp"
#include "support/serial.hpp"
#include "support/views.hpp"

namespace Seira::Perf {

/// The lower triangle of the 7-point matrix of a cube, ready to solve.
struct LowerSystem {
  explicit LowerSystem(std::int64_t side)
      : matrix(triangle_of(grid_matrix(7, static_cast<int>(side)), true)) {}

  [[nodiscard]] std::vector<double> serial_solution() const {
    std::vector<double> solution(host_b.size());
    serial_substitution(matrix, true, host_b, solution);
    return solution;
  }

  Instance<Exec> instance = make_instance<Exec>("solve");
  Csr matrix;
  std::vector<double> host_b = right_hand_side(matrix.rows());
  TriangularSolver<Exec, double> solver{instance, to_view<Exec, int>("row_map", matrix.row_map),
                                        to_view<Exec, int>("entries", matrix.entries),
                                        to_view<Exec, double>("values", matrix.values),
                                        Triangle::Lower};
  Vector<Exec, double> b = to_view<Exec, double>("b", host_b);
  Vector<Exec, double> x = make_view<double*>(instance, "x", matrix.rows());
};

}  // namespace Seira::Perf
