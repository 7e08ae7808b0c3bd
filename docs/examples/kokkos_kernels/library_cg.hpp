// SPDX-License-Identifier: Apache-2.0
#pragma once

// Conjugate gradients from calls of Kokkos Kernels, with all scalars on the device.

#include <KokkosBlas1_axpby.hpp>
#include <KokkosBlas1_dot.hpp>
#include <KokkosBlas1_scal.hpp>
#include <KokkosBlas2_gemv.hpp>
#include <KokkosSparse_CrsMatrix.hpp>
#include <KokkosSparse_spmv.hpp>
#include <Seira/program/prepare.hpp>
#include <memory>

#include "../conjugate_gradients.hpp"

namespace Example {

/// The scalars of an iteration.
struct CgScalars {
  Kokkos::View<double> r_z{"r.z"}, last_r_z{"last r.z"}, p_q{"p.q"};
  Kokkos::View<double*> alpha{"alpha", 1}, beta{"beta", 1};
  Kokkos::View<int> iterations;
  double tolerance;

  KOKKOS_FUNCTION void find_alpha() const { alpha(0) = r_z() / p_q(); }

  KOKKOS_FUNCTION bool goes_on() const {
    if (!(r_z() > tolerance) || iterations() == ConjugateGradients::max_iterations) return false;
    beta(0) = iterations()++ == 0 ? 0 : r_z() / last_r_z();
    last_r_z() = r_z();
    return true;
  }
};

/// `z` is the preconditioned residual, which without a preconditioner is the residual itself.
struct LibraryCg {
  using Vector = ConjugateGradients::Vector;
  using Column = Kokkos::View<double**, Kokkos::LayoutLeft, Kokkos::MemoryUnmanaged>;
  using Matrix = KokkosSparse::CrsMatrix<double, int, Exec::device_type, void, int>;
  using Handle = KokkosSparse::SPMVHandle<Exec, Matrix, Vector, Vector>;

  ConjugateGradients cg;
  Vector z;
  Matrix a{"a", cg.rows, cg.rows, cg.values.extent_int(0), cg.values, cg.row_map, cg.entries};
  std::shared_ptr<Handle> handle = std::make_shared<Handle>();
  CgScalars scalars{.iterations = cg.iterations, .tolerance = cg.tolerance};

  void begin(const Exec& exec) const {
    Kokkos::deep_copy(exec, cg.x, 0);
    Kokkos::deep_copy(exec, cg.r, 1);
    Kokkos::deep_copy(exec, cg.p, 0);
    Kokkos::deep_copy(exec, cg.iterations, 0);
  }

  void measure(const Exec& exec) const { KokkosBlas::dot(exec, scalars.r_z, cg.r, z); }

  // Given a coefficient in a View, axpby allocates, which a graph cannot. scal and gemv do not.

  void turn(const Exec& exec) const {
    const Column p(cg.p.data(), cg.rows, 1);
    KokkosBlas::scal(exec, p, scalars.beta, p);
    KokkosBlas::axpby(exec, 1.0, z, 1.0, cg.p);
    KokkosSparse::spmv(exec, handle.get(), "N", 1.0, a, cg.p, 0.0, cg.q);
    KokkosBlas::dot(exec, scalars.p_q, cg.p, cg.q);
  }

  void advance(const Exec& exec) const {
    KokkosBlas::gemv(exec, "N", 1.0, Column(cg.p.data(), cg.rows, 1), scalars.alpha, 1.0, cg.x);
    KokkosBlas::gemv(exec, "N", -1.0, Column(cg.q.data(), cg.rows, 1), scalars.alpha, 1.0, cg.r);
  }

  /// A library sets itself up in its first calls, which cannot be captured either.
  void warm_up(const Instance& instance) const {
    instance.submit("warm up", [this](const Exec& exec) {
      turn(exec);
      advance(exec);
    });
  }

  template <Seira::Program Precondition>
  [[nodiscard]] auto program(const Precondition& precondition) const {
    const auto calls = [this](const char* label, void (LibraryCg::*step)(const Exec&) const) {
      return Seira::submit_stage(label, [*this, step](const Exec& exec) { (this->*step)(exec); });
    };
    const auto measured = Seira::sequence(precondition, calls("measure", &LibraryCg::measure));
    const auto trip = Seira::sequence(calls("turn", &LibraryCg::turn),
                                      Seira::single_stage("alpha", FindAlpha{scalars}),
                                      calls("advance", &LibraryCg::advance), measured);
    return Seira::sequence(calls("begin", &LibraryCg::begin), measured,
                           Seira::while_(GoesOn{scalars}, trip));
  }

  struct FindAlpha : CgScalars {
    KOKKOS_FUNCTION void operator()() const { find_alpha(); }
  };
  struct GoesOn : CgScalars {
    KOKKOS_FUNCTION bool operator()() const { return goes_on(); }
  };
};

}  // namespace Example
