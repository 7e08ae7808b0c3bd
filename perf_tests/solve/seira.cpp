// SPDX-License-Identifier: Apache-2.0
#include <Seira/sparse/gauss_seidel.hpp>
#include <Seira/sparse/ilu0.hpp>
#include <Seira/sparse/triangular_solver.hpp>

#include "solve/device_contender.hpp"
#include "support/arguments.hpp"

namespace Seira::Perf {
namespace {

class SeiraSolve final : public DeviceContender {
 public:
  explicit SeiraSolve(const System& system) : DeviceContender(system), m_method(system.method) {}

  void set_up() override {
    m_solver = nullptr;
    m_sweeps = nullptr;
    m_ilu = nullptr;
    m_bytes = pool_stats().used_bytes;
    if (m_method == Method::GaussSeidel) {
      m_sweeps = std::make_unique<GaussSeidel<Exec>>(m_instance, m_row_map, m_entries, m_values);
    } else if (m_method == Method::Ilu0) {
      m_ilu = std::make_unique<Ilu0<Exec>>(m_instance, m_row_map, m_entries, m_values);
    } else {
      m_solver = triangular(Diagonal::Stored);
      if (m_method == Method::Transposed) solve();
    }
  }

  void solve() override {
    if (m_solver) {
      m_solver->solve(m_instance, m_b, m_x,
                      m_method == Method::Solve ? Transpose::No : Transpose::Yes);
    }
    if (m_sweeps)
      m_sweeps->sweep(m_instance, m_b, m_x, {.direction = Sweep::Symmetric, .from_zero = true});
    if (m_ilu) m_ilu->update_values(m_instance, m_values);
  }

  void fence() override { m_instance.fence(); }

  [[nodiscard]] std::vector<double> answer() override {
    if (m_ilu) m_ilu->apply(m_instance, m_b, m_x);
    return DeviceContender::answer();
  }

  [[nodiscard]] std::string remark() const override {
    return std::to_string((pool_stats().used_bytes - m_bytes) >> 10) + " KiB";
  }

  [[nodiscard]] std::unique_ptr<TriangularSolver<Exec>> triangular(Diagonal diagonal) const {
    return std::make_unique<TriangularSolver<Exec>>(m_instance, m_row_map, m_entries, m_values,
                                                    m_lower ? Triangle::Lower : Triangle::Upper,
                                                    diagonal);
  }

 private:
  Method m_method;
  Instance<Exec> m_instance;
  std::unique_ptr<TriangularSolver<Exec>> m_solver;
  std::unique_ptr<GaussSeidel<Exec>> m_sweeps;
  std::unique_ptr<Ilu0<Exec>> m_ilu;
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
  return SeiraSolve(system).triangular(Diagonal::Unit)->levels();
}

}  // namespace Seira::Perf
