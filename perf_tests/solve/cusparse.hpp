// SPDX-License-Identifier: Apache-2.0
#pragma once

// cuSPARSE's ILU(0) and solves, for a preconditioner.

#include <memory>

#include "solve/system.hpp"

namespace Seira::Perf {

class CusparseFactors {
 public:
  CusparseFactors() = default;
  CusparseFactors(const CusparseFactors&) = delete;
  CusparseFactors& operator=(const CusparseFactors&) = delete;
  virtual ~CusparseFactors() = default;

  /// All analyses and the factorisation, afresh. Buffers and the library's handle are kept.
  virtual void prepare() = 0;
  /// On Kokkos's default instance.
  virtual void apply(const double* b, double* x) = 0;
};

std::unique_ptr<CusparseFactors> cusparse_factors(const System& system, bool by_levels);

/// Makes CUDA's own pool keep what is freed. Kokkos Kernels takes a buffer from that pool for each
/// product through cuSPARSE, and an empty pool would give its memory back at every fence.
void keep_cuda_pool();

}  // namespace Seira::Perf
