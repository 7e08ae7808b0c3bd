// SPDX-License-Identifier: Apache-2.0
#pragma once

// Conjugate gradients on a sparse matrix, with the convergence test on the device.

#include <Seira/program/run.hpp>

#include "common.hpp"

namespace Example {

/// Solves A x = 1, where A is the 5-point Laplacian of a square with a little added to its
/// diagonal.
struct ConjugateGradients {
  using Vector = Kokkos::View<double*>;
  using Scalar = Kokkos::View<double>;
  static constexpr int max_iterations = 10000;

  int rows;
  /// Of the squared residual.
  double tolerance;
  Kokkos::View<int*> row_map, entries;
  Vector values, x, r, p, q;
  Scalar p_q, r_r, last_r_r;
  Kokkos::View<int> iterations;

  ConjugateGradients(const Instance& instance, int side)
      : rows(side * side), tolerance(1e-16 * rows) {
    row_map = Seira::make_view<int*>(instance, "row_map", rows + 1);
    entries = Seira::make_view<int*>(instance, "entries", 5 * rows - 4 * side);
    values = Seira::make_view<double*>(instance, "values", entries.size());
    for (Vector* each : {&x, &r, &p, &q})
      *each = Seira::make_view<double*>(instance, "vector", rows);
    for (Scalar* each : {&p_q, &r_r, &last_r_r}) *each = Seira::make_view<double>(instance, "dot");
    iterations = Seira::make_view<int>(instance, "iterations");
    assemble(instance, side);
  }

  void assemble(const Instance& instance, int side) const {
    const auto map = Seira::create_mirror_view(instance, row_map);
    const auto columns = Seira::create_mirror_view(instance, entries);
    const auto numbers = Seira::create_mirror_view(instance, values);
    instance.fence();
    for (int row = 0, k = 0; row < rows; map(++row) = k) {
      for (const int column : {row - side, row - 1, row, row + 1, row + side}) {
        if (column < 0 || column >= rows || std::abs(column % side - row % side) > 1) continue;
        columns(k) = column;
        numbers(k++) = column == row ? 4.01 : -1;
      }
    }
    Seira::deep_copy(instance, row_map, map);
    Seira::deep_copy(instance, entries, columns);
    Seira::deep_copy(instance, values, numbers);
  }

  // The steps of one row. Each but the last returns its term of a dot product.
  [[nodiscard]] KOKKOS_FUNCTION double start(int i) const {
    x(i) = 0;
    return p(i) = r(i) = 1;
  }
  [[nodiscard]] KOKKOS_FUNCTION double multiply(int i) const {
    double sum = 0;
    for (int k = row_map(i); k < row_map(i + 1); ++k) sum += values(k) * p(entries(k));
    q(i) = sum;
    return p(i) * sum;
  }
  [[nodiscard]] KOKKOS_FUNCTION double advance(int i, double alpha) const {
    const double rest = r(i) - alpha * q(i);
    x(i) += alpha * p(i);
    r(i) = rest;
    return rest * rest;
  }
  KOKKOS_FUNCTION void turn(int i, double beta) const { p(i) = r(i) + beta * p(i); }

  void with_program(const Instance& instance, const Seira::RunOptions& options = {}) const {
    const auto begin = KOKKOS_CLASS_LAMBDA(int i, double& sum) {
      if (i == 0) iterations() = 0;
      sum += start(i);
    };
    const auto unconverged = KOKKOS_CLASS_LAMBDA { return r_r() > tolerance; };
    const auto product = KOKKOS_CLASS_LAMBDA(int i, double& sum) {
      sum += multiply(i);
      if (i > 0) return;
      last_r_r() = r_r();
      Kokkos::atomic_inc(&iterations());
    };
    const auto step = KOKKOS_CLASS_LAMBDA(int i, double& sum) {
      sum += advance(i, last_r_r() / p_q());
    };
    const auto direction = KOKKOS_CLASS_LAMBDA(int i) { turn(i, r_r() / last_r_r()); };
    const auto iteration =
        Seira::sequence(Seira::reduce_stage("product", rows, product, p_q).joined_by_all(),
                        Seira::reduce_stage("step", rows, step, r_r).joined_by_all(),
                        Seira::stage("direction", rows, direction));
    const auto loop = Seira::while_(Seira::pure(unconverged), iteration);
    Seira::run(instance, "cg",
               Seira::sequence(Seira::reduce_stage("start", rows, begin, r_r),
                               loop.with_trip_limit(max_iterations, "cg")),
               options);
  }

  void with_launches(const Instance& instance) const {
    const Kokkos::RangePolicy<Exec> range(instance.exec(), 0, rows);
    double residual = 0;
    Kokkos::parallel_reduce(
        "start", range, KOKKOS_CLASS_LAMBDA(int i, double& sum) { sum += start(i); }, residual);
    int count = 0;
    for (; residual > tolerance && count < max_iterations; ++count) {
      const double last = residual;
      double dot = 0;
      Kokkos::parallel_reduce(
          "product", range, KOKKOS_CLASS_LAMBDA(int i, double& sum) { sum += multiply(i); }, dot);
      const double alpha = last / dot;
      Kokkos::parallel_reduce(
          "step", range, KOKKOS_CLASS_LAMBDA(int i, double& sum) { sum += advance(i, alpha); },
          residual);
      const double beta = residual / last;
      Kokkos::parallel_for("direction", range, KOKKOS_CLASS_LAMBDA(int i) { turn(i, beta); });
    }
    Seira::deep_copy(instance, iterations, count);
  }

  /// The largest |A x - 1|.
  [[nodiscard]] double error(const Instance& instance) const {
    Seira::deep_copy(instance, p, x);
    Seira::parallel_for(instance, "check", rows, KOKKOS_CLASS_LAMBDA(int i) { (void)multiply(i); });
    return farthest_from_one(read(instance, q));
  }
};

}  // namespace Example
