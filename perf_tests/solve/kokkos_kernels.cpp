// SPDX-License-Identifier: Apache-2.0
#include "solve/kokkos_kernels.hpp"

namespace Seira::Perf {
namespace {

class KokkosKernelsSolve final : public DeviceContender {
 public:
  KokkosKernelsSolve(const System& system, const Variant& variant)
      : DeviceContender(system), m_variant(variant) {}

  void set_up() override { m_variant.analyse(m_handle, m_lower, m_row_map, m_entries); }
  void solve() override { m_variant.solve(m_handle, m_row_map, m_entries, m_values, m_b, m_x); }

 private:
  Variant m_variant;
  Handle m_handle;
};

}  // namespace

std::vector<Entrant> kokkos_kernels_entrants() {
  return for_each_variant(
      [](const System& system, const Variant& variant) -> std::unique_ptr<Contender> {
        if (system.method != Method::Solve) return nullptr;
        return std::make_unique<KokkosKernelsSolve>(system, variant);
      });
}

}  // namespace Seira::Perf
