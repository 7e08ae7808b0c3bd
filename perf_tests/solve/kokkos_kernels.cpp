// SPDX-License-Identifier: Apache-2.0
#include <KokkosKernels_Handle.hpp>
#include <KokkosSparse_sptrsv.hpp>

#include "solve/device_contender.hpp"

namespace Seira::Perf {

namespace {

#if KOKKOSKERNELS_VERSION >= 40600
using KokkosSparse::sptrsv_solve;
using KokkosSparse::sptrsv_symbolic;
#else
using KokkosSparse::Experimental::sptrsv_solve;
using KokkosSparse::Experimental::sptrsv_symbolic;
#endif
using Algorithm = KokkosSparse::Experimental::SPTRSVAlgorithm;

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
  using Memory = Exec::memory_space;

  Algorithm m_algorithm;
  KokkosKernels::Experimental::KokkosKernelsHandle<int, int, double, Exec, Memory, Memory> m_handle;
};

/// TP1CHAIN's analysis writes past an array if every row starts a chain: on a host, where it joins
/// no levels, that is a matrix with one row a level.
bool overruns_its_chains(const System& system) {
  constexpr bool host = std::is_same_v<DeviceContender::Exec::memory_space, Kokkos::HostSpace>;
  return system.matrix.rows() == 1 || (host && count_levels(system) == system.matrix.rows());
}

Entrant entrant(const char* variant, Algorithm algorithm) {
  return {"Kokkos Kernels", variant,
          [algorithm](const System& system) -> std::unique_ptr<Contender> {
            if (algorithm == Algorithm::SEQLVLSCHD_TP1CHAIN && overruns_its_chains(system))
              return nullptr;
            return std::make_unique<KokkosKernelsSolve>(system, algorithm);
          }};
}

}  // namespace

std::vector<Entrant> kokkos_kernels_entrants() {
  return {entrant("TP1", Algorithm::SEQLVLSCHD_TP1),
          entrant("TP1CHAIN", Algorithm::SEQLVLSCHD_TP1CHAIN),
          entrant("RP", Algorithm::SEQLVLSCHD_RP)};
}

}  // namespace Seira::Perf
