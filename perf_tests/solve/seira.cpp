// SPDX-License-Identifier: Apache-2.0
#include <Seira/sparse/gauss_seidel.hpp>
#include <Seira/sparse/ilu.hpp>
#include <Seira/sparse/triangular_solver.hpp>
#include <optional>

#include "solve/device_contender.hpp"
#include "support/arguments.hpp"
#include "support/patterns.hpp"

namespace Seira::Perf {
namespace {

using Exec = DeviceContender::Exec;

/// What Seira needs of a `KokkosSparse::BsrMatrix`.
struct BlockMatrix {
  struct {
    Vector<Exec, int> row_map;
    Vector<Exec, int> entries;
  } graph;
  Vector<Exec, double> values;
  int side;

  [[nodiscard]] int blockDim() const { return side; }  // NOLINT(readability-identifier-naming)
};

class SeiraSolve final : public DeviceContender {
 public:
  explicit SeiraSolve(const System& system)
      : DeviceContender(system), m_system(system), m_matrix{{m_row_map, m_entries}, m_values, 1} {
    if (system.block == 1) return;
    const Csr blocks = in_blocks(system.matrix, system.block);
    m_matrix = {{to_view<Exec, int>("row_map", blocks.row_map),
                 to_view<Exec, int>("entries", blocks.entries)},
                to_view<Exec, double>("values", blocks.values),
                system.block};
  }

  void forget(bool cold) override {
    m_solver.reset();
    m_sweeps.reset();
    m_ilu.reset();
    m_instance.fence();
    if (cold) trim_pool();
    m_bytes = pool_stats().used_bytes;
  }

  void set_up() override {
    const Ordering ordering = m_system.multicolor ? Ordering::Multicolor : Ordering::Natural;
    if (m_system.method == Method::GaussSeidel) {
      m_sweeps.emplace(m_instance, m_matrix, GaussSeidelOptions{ordering});
    } else if (m_system.method == Method::Ilu0) {
      m_ilu.emplace(m_instance, m_matrix, IluOptions{m_system.fill_level, ordering});
    } else {
      m_solver = triangular(Diagonal::Stored);
    }
  }
  [[nodiscard]] bool set_up_solves() const override { return m_system.method == Method::Ilu0; }

  void solve() override {
    if (m_solver) {
      m_solver->solve(m_instance, m_b, m_x,
                      m_system.method == Method::Solve ? Transpose::No : Transpose::Yes);
    }
    if (m_sweeps)
      m_sweeps->sweep(m_instance, m_b, m_x, {.direction = Sweep::Symmetric, .from_zero = true});
    if (m_ilu) m_ilu->update_values(m_instance, m_matrix.values);
  }

  void fence() override { m_instance.fence(); }

  [[nodiscard]] std::vector<double> answer() override {
    if (m_ilu) m_ilu->apply(m_instance, m_b, m_x);
    return DeviceContender::answer();
  }

  [[nodiscard]] std::size_t kept_bytes() const override {
    return pool_stats().used_bytes - m_bytes;
  }

  [[nodiscard]] TriangularSolver<Exec> triangular(Diagonal diagonal) const {
    return {m_instance, m_matrix, m_lower ? Triangle::Lower : Triangle::Upper, diagonal};
  }

 private:
  const System& m_system;
  BlockMatrix m_matrix;
  Instance<Exec> m_instance;
  std::optional<TriangularSolver<Exec>> m_solver;
  std::optional<GaussSeidel<Exec>> m_sweeps;
  std::optional<Ilu<Exec>> m_ilu;
  std::size_t m_bytes = 0;
};

}  // namespace

Entrant seira_entrant() {
  return {"Seira", "", [](const System& system) -> std::unique_ptr<Contender> {
            if (system.method != Method::Gmres) return std::make_unique<SeiraSolve>(system);
#ifdef SEIRA_WITH_KOKKOS_KERNELS
            return seira_gmres(system);
#else
            throw InputError("--method gmres needs Kokkos Kernels, which this build did not find");
#endif
          }};
}

std::int64_t count_levels(const System& system) {
  return SeiraSolve(system).triangular(Diagonal::Unit).levels();
}

}  // namespace Seira::Perf
