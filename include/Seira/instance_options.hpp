// SPDX-License-Identifier: Apache-2.0
#pragma once

namespace Seira {

/// Settings for `make_instance`. Each is ignored by the back ends to which it does not apply.
struct InstanceOptions {
  int device = -1;  ///< The GPU, as its runtime counts them; -1 is the one that Kokkos chose.
  int threads = 0;  ///< OpenMP threads; 0 is as many as Kokkos's default instance has.

  /// A GPU gives free multiprocessors to this instance's kernels first.
  bool high_priority = false;

  friend bool operator==(const InstanceOptions&, const InstanceOptions&) = default;
};

}  // namespace Seira
