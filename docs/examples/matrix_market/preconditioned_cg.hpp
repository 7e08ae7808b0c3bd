// SPDX-License-Identifier: Apache-2.0
#pragma once

// Conjugate gradients with an ILU(0) preconditioner: as one program, and as a loop on the host.

#include <Seira.hpp>

#include "../common.hpp"
#include "support/csr.hpp"
#include "support/views.hpp"

namespace Example {

using Vector = Kokkos::View<double*>;
using Scalar = Kokkos::View<double>;

// The steps of an iteration, each for one row. Those with a `sum` add their term of a dot product.

/// x = 0, so the residual r is b, which is all ones.
struct Start {
  Vector x, r, p;

  KOKKOS_FUNCTION void operator()(int i, double& sum) const {
    x(i) = p(i) = 0;
    sum += r(i) = 1;
  }
};

struct Dot {
  Vector r, z;

  KOKKOS_FUNCTION void operator()(int i, double& sum) const { sum += r(i) * z(i); }
};

/// The new direction p. It is zero before the first iteration, when `last_r_z` is too.
struct Turn {
  Vector z, p;
  Scalar r_z, last_r_z;

  KOKKOS_FUNCTION void operator()(int i) const {
    p(i) = z(i) + (last_r_z() != 0 ? r_z() / last_r_z() : 0) * p(i);
  }
};

/// q = A p.
struct Multiply {
  Kokkos::View<int*> row_map, entries;
  Vector values, p, q;

  KOKKOS_FUNCTION void operator()(int i, double& sum) const {
    double product = 0;
    for (int k = row_map(i); k < row_map(i + 1); ++k) product += values(k) * p(entries(k));
    q(i) = product;
    sum += p(i) * product;
  }
};

struct Advance {
  Vector p, q, x, r;
  Scalar r_z, p_q;

  KOKKOS_FUNCTION void operator()(int i, double& sum) const {
    const double alpha = r_z() / p_q();
    const double rest = r(i) - alpha * q(i);
    x(i) += alpha * p(i);
    r(i) = rest;
    sum += rest * rest;
  }
};

/// A predicate runs once, on one thread, so it can keep the books too.
struct Unconverged {
  double tolerance;
  Scalar r_r, r_z, last_r_z;
  Kokkos::View<int> iterations;

  KOKKOS_FUNCTION bool operator()() const {
    last_r_z() = r_z();
    if (r_r() > tolerance) ++iterations();
    return r_r() > tolerance;
  }
};

/// Solves A x = 1 for a symmetric positive definite A, until the residual has fallen by 10^8.
class PreconditionedCg {
 public:
  static constexpr int max_iterations = 10000;

  PreconditionedCg(const Instance& instance, const Seira::Perf::Csr& matrix)
      : m_rows(matrix.rows()),
        m_multiply{Seira::Perf::to_view<Exec, int>("row_map", matrix.row_map),
                   Seira::Perf::to_view<Exec, int>("entries", matrix.entries),
                   Seira::Perf::to_view<Exec, double>("values", matrix.values), m_p, m_q},
        m_ilu(instance, m_multiply.row_map, m_multiply.entries, m_multiply.values) {}

  /// Both return the number of iterations.
  [[nodiscard]] int with_program(const Instance& instance,
                                 const Seira::RunOptions& options = {}) const {
    const auto iteration =
        Seira::sequence(m_ilu.apply_stage(m_r, m_z),
                        Seira::reduce_stage("r . z", m_rows, Dot{m_r, m_z}, m_r_z).joined_by_all(),
                        Seira::stage("turn", m_rows, Turn{m_z, m_p, m_r_z, m_last_r_z}),
                        Seira::reduce_stage("multiply", m_rows, m_multiply, m_p_q).joined_by_all(),
                        Seira::reduce_stage("advance", m_rows, advance(m_r_z), m_r_r));
    const Unconverged unconverged{tolerance(), m_r_r, m_r_z, m_last_r_z, m_iterations};
    Seira::run(instance, "preconditioned cg",
               Seira::sequence(
                   Seira::copy_stage("clear r . z", m_r_z, 0.0),
                   Seira::copy_stage("clear count", m_iterations, 0),
                   Seira::reduce_stage("start", m_rows, Start{m_x, m_r, m_p}, m_r_r),
                   Seira::while_(unconverged, iteration).with_trip_limit(max_iterations, "cg")),
               options);
    int iterations = 0;
    Seira::deep_copy(instance, iterations, m_iterations);
    return iterations;
  }

  /// The dot products stay on the device, so the host waits only once an iteration, for its test.
  [[nodiscard]] int with_launches(const Instance& instance) const {
    Scalar r_z = m_r_z;
    Scalar last_r_z = m_last_r_z;
    double r_r = 0;
    Seira::deep_copy(instance, last_r_z, 0.0);
    Seira::parallel_reduce(instance, "start", m_rows, Start{m_x, m_r, m_p}, r_r);
    int iterations = 0;
    for (; r_r > tolerance() && iterations < max_iterations; ++iterations) {
      m_ilu.apply(instance, m_r, m_z);
      Seira::parallel_reduce(instance, "r . z", m_rows, Dot{m_r, m_z}, r_z);
      Seira::parallel_for(instance, "turn", m_rows, Turn{m_z, m_p, r_z, last_r_z});
      Seira::parallel_reduce(instance, "multiply", m_rows, m_multiply, m_p_q);
      Seira::parallel_reduce(instance, "advance", m_rows, advance(r_z), r_r);
      std::swap(r_z, last_r_z);
    }
    return iterations;
  }

  [[nodiscard]] const Vector& x() const { return m_x; }

 private:
  [[nodiscard]] double tolerance() const { return 1e-16 * m_rows; }
  [[nodiscard]] Advance advance(const Scalar& r_z) const {
    return {m_p, m_q, m_x, m_r, r_z, m_p_q};
  }

  int m_rows;
  Vector m_x = Seira::make_view<double*>("x", m_rows);
  Vector m_r = Seira::make_view<double*>("r", m_rows);
  Vector m_z = Seira::make_view<double*>("z", m_rows);
  Vector m_p = Seira::make_view<double*>("p", m_rows);
  Vector m_q = Seira::make_view<double*>("q", m_rows);
  Scalar m_r_r = Seira::make_view<double>("r . r");
  Scalar m_r_z = Seira::make_view<double>("r . z");
  Scalar m_last_r_z = Seira::make_view<double>("last r . z");
  Scalar m_p_q = Seira::make_view<double>("p . q");
  Kokkos::View<int> m_iterations = Seira::make_view<int>("iterations");
  Multiply m_multiply;
  Seira::Ilu0<Exec> m_ilu;
};

}  // namespace Example
