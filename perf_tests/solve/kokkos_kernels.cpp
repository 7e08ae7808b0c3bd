// SPDX-License-Identifier: Apache-2.0
#include "solve/kokkos_kernels.hpp"

namespace Seira::Perf {
namespace {

class KokkosKernelsSolve final : public DeviceContender {
 public:
  KokkosKernelsSolve(const System& system, Algorithm algorithm)
      : DeviceContender(system), m_algorithm(algorithm) {}

  void set_up() override {
    m_handle.create_sptrsv_handle(m_algorithm, m_rows, m_lower);
    sptrsv_symbolic(&m_handle, m_row_map, m_entries);
  }
  void solve() override { sptrsv_solve(&m_handle, m_row_map, m_entries, m_values, m_b, m_x); }

 private:
  Algorithm m_algorithm;
  Handle m_handle;
};

}  // namespace

std::vector<Entrant> kokkos_kernels_entrants() {
  return for_each_algorithm(
      [](const System& system, Algorithm algorithm) -> std::unique_ptr<Contender> {
        if (system.method != Method::Solve || overruns(algorithm, system, system.lower))
          return nullptr;
        return std::make_unique<KokkosKernelsSolve>(system, algorithm);
      });
}

}  // namespace Seira::Perf
