// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/mirror.hpp>
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <vector>

namespace Example {

using Exec = Kokkos::DefaultExecutionSpace;
using Instance = Seira::Instance<Exec>;

/// The elements of a contiguous View, after the work already on the instance.
template <Seira::AnyView View>
auto read(const Instance& instance, const View& view) {
  const auto host = Seira::create_mirror_view(instance, view);
  Seira::deep_copy(instance, host, view);
  instance.fence();
  return std::vector(host.data(), host.data() + host.size());
}

/// The largest |value - 1|, which a NaN makes infinite.
inline double farthest_from_one(const std::vector<double>& values) {
  double worst = 0;
  for (const double each : values)
    worst = std::isnan(each) ? HUGE_VAL : std::max(worst, std::abs(each - 1));
  return worst;
}

/// An exit status.
inline int verdict(bool same) {
  std::puts(same ? "the answers agree" : "the answers DIFFER");
  return same ? 0 : 1;
}

}  // namespace Example
