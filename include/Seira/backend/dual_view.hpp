// SPDX-License-Identifier: Apache-2.0
#pragma once

// Reaches the parts of a `Kokkos::DualView`. Its constructors allocate its flags with Kokkos, so
// that dropping it would fence every instance, and it has no public way to replace its Views.

#include <Kokkos_Core.hpp>

#include <type_traits>

namespace Seira::Impl {

template <class Dual>
struct DualParts : Dual {
  /// For each side, a count that is the larger one while that side has the newer data.
  using Flags = typename Dual::t_modified_flags;
  static constexpr int host_flag = 0;
  static constexpr int device_flag = 1;
  static constexpr bool one_device =
      std::is_same_v<typename Dual::t_dev::device_type, typename Dual::t_host::device_type>;

  static Flags& flags(Dual& dual) { return dual.*&DualParts::modified_flags; }
  static const Flags& flags(const Dual& dual) { return dual.*&DualParts::modified_flags; }

  static void set_views(Dual& dual, const typename Dual::t_dev& device,
                        const typename Dual::t_host& host) {
    if constexpr (std::is_reference_v<decltype(dual.view_device())>) {
      const_cast<typename Dual::t_dev&>(dual.view_device()) = device;
      const_cast<typename Dual::t_host&>(dual.view_host()) = host;
    } else {
      dual.d_view = device;
      dual.h_view = host;
    }
  }

  /// What `sync` does after its copy.
  static void mark_synced(const Dual& dual, bool to_host) {
    flags(dual)(host_flag) = flags(dual)(device_flag) = 0;
    to_host ? dual.impl_report_host_sync() : dual.impl_report_device_sync();
  }
};

}  // namespace Seira::Impl
