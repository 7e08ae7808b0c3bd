// SPDX-License-Identifier: Apache-2.0
#pragma once

// The host's loop of conjugate gradients on Kokkos Kernels.

#include <KokkosBlas1_axpby.hpp>
#include <KokkosBlas1_dot.hpp>
#include <KokkosSparse_CrsMatrix.hpp>
#include <KokkosSparse_spmv.hpp>

#include "benchmarks/program.hpp"

namespace Seira::Perf {

inline void solve_by_kokkos_kernels(const Instance<Exec>& instance,
                                    const Example::ConjugateGradients& cg) {
  using Matrix = KokkosSparse::CrsMatrix<double, int, Exec::device_type, void, int>;
  using Vector = Example::ConjugateGradients::Vector;
  const Exec exec = instance.exec();
  const Matrix a("a", cg.rows, cg.rows, cg.values.extent_int(0), cg.values, cg.row_map, cg.entries);
  KokkosSparse::SPMVHandle<Exec, Matrix, Vector, Vector> handle;
  Kokkos::deep_copy(exec, cg.x, 0);
  Kokkos::deep_copy(exec, cg.r, 1);
  Kokkos::deep_copy(exec, cg.p, 1);
  double residual = cg.rows;
  int count = 0;
  for (; residual > cg.tolerance && count < Example::ConjugateGradients::max_iterations; ++count) {
    const double last = residual;
    KokkosSparse::spmv(exec, &handle, "N", 1.0, a, cg.p, 0.0, cg.q);
    const double alpha = last / KokkosBlas::dot(exec, cg.p, cg.q);
    KokkosBlas::axpy(exec, alpha, cg.p, cg.x);
    KokkosBlas::axpy(exec, -alpha, cg.q, cg.r);
    residual = KokkosBlas::dot(exec, cg.r, cg.r);
    KokkosBlas::axpby(exec, 1.0, cg.r, residual / last, cg.p);
  }
  Kokkos::deep_copy(exec, cg.iterations, count);
}

}  // namespace Seira::Perf
