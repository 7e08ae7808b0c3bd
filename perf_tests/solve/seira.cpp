// SPDX-License-Identifier: Apache-2.0
#include <Seira/sparse/triangular_solver.hpp>

#include "solve/device_contender.hpp"

namespace Seira::Perf {

namespace {

class SeiraSolve final : public DeviceContender {
 public:
  using DeviceContender::DeviceContender;

  void set_up() override {
    m_solver = std::make_unique<TriangularSolver<Exec>>(
        m_instance, m_row_map, m_entries, m_values, m_lower ? Triangle::Lower : Triangle::Upper);
  }
  void solve() override { m_solver->solve(m_instance, m_b, m_x); }
  void fence() override { m_instance.fence(); }

 private:
  Instance<Exec> m_instance;
  std::unique_ptr<TriangularSolver<Exec>> m_solver;
};

}  // namespace

Entrant seira_entrant() {
  return {"Seira", "", [](const System& system) { return std::make_unique<SeiraSolve>(system); }};
}

std::int64_t count_levels(const System& system) {
  const auto widen = [](const std::vector<int>& narrow) {
    return std::vector<std::int64_t>(narrow.begin(), narrow.end());
  };
  return Impl::analyse_pattern(widen(system.matrix.row_map), widen(system.matrix.entries),
                               system.lower ? Triangle::Lower : Triangle::Upper, Diagonal::Stored,
                               {"TriangularSolver", ""})
      .levels;
}

}  // namespace Seira::Perf
