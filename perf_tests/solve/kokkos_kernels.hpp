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

/// TP1CHAIN's analysis writes past an array if every row starts a chain: on a host, where it joins
/// no levels, that is a matrix with one row a level.
inline bool overruns(Algorithm algorithm, const System& system, bool lower) {
  constexpr bool host = std::is_same_v<DeviceContender::Exec::memory_space, Kokkos::HostSpace>;
  return algorithm == Algorithm::SEQLVLSCHD_TP1CHAIN &&
         (system.matrix.rows() == 1 ||
          (host && count_levels(system, lower) == system.matrix.rows()));
}

/// An entrant for each algorithm of the triangular solve.
template <class Make>
std::vector<Entrant> for_each_algorithm(const Make& make) {
  const auto entrant = [&](const char* variant, Algorithm algorithm) {
    return Entrant{"Kokkos Kernels", variant,
                   [=](const System& system) { return make(system, algorithm); }};
  };
  return {entrant("TP1", Algorithm::SEQLVLSCHD_TP1),
          entrant("TP1CHAIN", Algorithm::SEQLVLSCHD_TP1CHAIN),
          entrant("RP", Algorithm::SEQLVLSCHD_RP)};
}

}  // namespace Seira::Perf
