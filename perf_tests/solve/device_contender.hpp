// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "solve/contest.hpp"
#include "support/views.hpp"

namespace Seira::Perf {

/// A contender with the system in the memory of Kokkos's default back end.
class DeviceContender : public Contender {
 public:
  using Exec = Kokkos::DefaultExecutionSpace;

  explicit DeviceContender(const System& system)
      : m_lower(system.lower),
        m_rows(system.matrix.rows()),
        m_row_map(to_view<Exec, int>("row_map", system.matrix.row_map)),
        m_entries(to_view<Exec, int>("entries", system.matrix.entries)),
        m_values(to_view<Exec, double>("values", system.matrix.values)),
        m_b(to_view<Exec, double>("b", system.b)),
        m_x("x", system.b.size()) {}

  void fence() override { Exec().fence(); }
  [[nodiscard]] std::vector<double> answer() override { return to_vector(m_x); }

 protected:
  bool m_lower;
  int m_rows;
  Vector<Exec, int> m_row_map;
  Vector<Exec, int> m_entries;
  Vector<Exec, double> m_values;
  Vector<Exec, double> m_b;
  Vector<Exec, double> m_x;
};

}  // namespace Seira::Perf
