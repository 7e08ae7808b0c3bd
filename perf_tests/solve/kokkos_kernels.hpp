// SPDX-License-Identifier: Apache-2.0
#pragma once

// What the contenders from Kokkos Kernels share.

#include <KokkosKernels_Handle.hpp>
#include <KokkosSparse_spiluk.hpp>
#include <KokkosSparse_sptrsv.hpp>

#include "solve/device_contender.hpp"

namespace Seira::Perf {

#if KOKKOSKERNELS_VERSION >= 40600
using KokkosSparse::sptrsv_solve;
using KokkosSparse::sptrsv_symbolic;
#else
using KokkosSparse::Experimental::sptrsv_solve;
using KokkosSparse::Experimental::sptrsv_symbolic;
#endif
#if KOKKOSKERNELS_VERSION >= 40700
using KokkosSparse::spiluk_numeric;
using KokkosSparse::spiluk_symbolic;
#else
using KokkosSparse::Experimental::spiluk_numeric;
using KokkosSparse::Experimental::spiluk_symbolic;
#endif

using Algorithm = KokkosSparse::Experimental::SPTRSVAlgorithm;
using Handle =
    KokkosKernels::Experimental::KokkosKernelsHandle<int, int, double, DeviceContender::Exec,
                                                     DeviceContender::Exec::memory_space,
                                                     DeviceContender::Exec::memory_space>;

/// The settings of a triangular solve.
struct Variant {
  const char* name = "TP1";
  Algorithm algorithm = Algorithm::SEQLVLSCHD_TP1;
  /// -1 leaves it to Kokkos.
  int team_size = -1;
  /// TP1CHAIN joins levels of at most this many rows into one launch; by default it joins none.
  int chained_rows = 0;

  void analyse(Handle& handle, bool lower, const Vector<DeviceContender::Exec, int>& row_map,
               const Vector<DeviceContender::Exec, int>& entries) const {
    handle.create_sptrsv_handle(algorithm, row_map.extent_int(0) - 1, lower);
    if (chained_rows > 0) handle.get_sptrsv_handle()->reset_chain_threshold(chained_rows);
    sptrsv_symbolic(&handle, row_map, entries);
    handle.get_sptrsv_handle()->set_team_size(team_size);
  }

  template <class Indices, class Values, class B, class X>
  void solve(Handle& handle, const Indices& row_map, const Indices& entries, const Values& values,
             const B& b, X x) const {
    // RP adds each row's sum to what x holds.
    if (algorithm == Algorithm::SEQLVLSCHD_RP) Kokkos::deep_copy(DeviceContender::Exec(), x, 0);
    sptrsv_solve(&handle, row_map, entries, values, b, x);
  }
};

inline std::vector<Variant> variants() {
  constexpr Algorithm chain = Algorithm::SEQLVLSCHD_TP1CHAIN;
  const Variant range{"RP", Algorithm::SEQLVLSCHD_RP};
  if (std::is_same_v<DeviceContender::Exec::memory_space, Kokkos::HostSpace>)
    return {{}, range, {"chain 32", chain, 1, 32}, {"chain 512", chain, 1, 512}};
  return {{},
          {"TP1 32", Algorithm::SEQLVLSCHD_TP1, 32},
          range,
          {"chain 32", chain, 32, 32},
          {"chain 128", chain, 128, 128},
          {"chain 512", chain, 512, 512}};
}

/// An entrant for each variant of the triangular solve.
template <class Make>
std::vector<Entrant> for_each_variant(const Make& make) {
  std::vector<Entrant> entrants;
  for (const Variant& variant : variants()) {
    entrants.push_back({"Kokkos Kernels", variant.name, [=](const System& system) {
                          // TP1CHAIN's analysis writes past an array if every row starts a chain.
                          const bool overruns =
                              variant.chained_rows > 0 && system.matrix.rows() == 1;
                          return overruns ? nullptr : make(system, variant);
                        }});
  }
  return entrants;
}

}  // namespace Seira::Perf
