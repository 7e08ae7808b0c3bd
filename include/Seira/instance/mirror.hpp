// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/impl/mirror.hpp>
#include <Seira/instance/make_view.hpp>

namespace Seira {

/// `view` itself if it is in host memory, or else a new host View like it, as from `make_view`:
/// after the work already on the instance, and the host does not wait for a GPU.
template <ExecutionSpace Exec, AnyView View>
[[nodiscard]] auto create_mirror_view(const Instance<Exec>& instance, const View& view) {
  return Impl::mirror_of<Impl::MirrorOf<View>, true>(instance, view);
}

/// The same without the fill.
template <ExecutionSpace Exec, AnyView View>
[[nodiscard]] auto create_mirror_view(const Instance<Exec>& instance,
                                      WithoutInitializingTag /*tag*/, const View& view) {
  return Impl::mirror_of<Impl::MirrorOf<View>, false>(instance, view);
}

/// The same in another space.
template <ExecutionSpace Exec, class Space, AnyView View>
  requires Kokkos::is_space<Space>::value
[[nodiscard]] auto create_mirror_view(const Instance<Exec>& instance, const Space& /*space*/,
                                      const View& view) {
  return Impl::mirror_of<Impl::MirrorOf<View, Space>, true>(instance, view);
}

}  // namespace Seira
