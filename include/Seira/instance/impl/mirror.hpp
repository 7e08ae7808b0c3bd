// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/make_view.hpp>

#include <type_traits>
#include <utility>

namespace Seira::Impl {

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

}  // namespace Seira::Impl
