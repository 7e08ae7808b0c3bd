// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Kokkos_Core.hpp>

#include <cstdint>

namespace Seira::Impl {

template <class Scalar>
struct Blend {
  Scalar alpha;
  const Scalar* x;
  Scalar beta;
  Scalar* y;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    y[i] = beta == Scalar(0) ? alpha * x[i] : alpha * x[i] + beta * y[i];
  }
};

}  // namespace Seira::Impl
