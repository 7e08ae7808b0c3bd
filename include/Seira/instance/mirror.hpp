// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/make_view.hpp>

namespace Seira {

namespace Impl {

template <class Mirror, bool Initialize, class Exec, class View>
Mirror mirror_of(const Instance<Exec>& instance, const View& view) {
  if constexpr (std::is_same_v<typename Mirror::memory_space, typename View::memory_space> &&
                std::is_same_v<typename Mirror::data_type, typename View::data_type>) {
    return view;
  } else {
    const Label label = view.label() + "_mirror";
    return new_view<Mirror, Initialize>(instance, {"create_mirror_view", label}, layout_like(view));
  }
}

template <class View, class... Space>
using MirrorOf = decltype(Kokkos::create_mirror_view(Space()..., std::declval<const View&>()));

}  // namespace Impl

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
