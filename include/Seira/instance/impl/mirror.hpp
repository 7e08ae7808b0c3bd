// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/impl/new_view.hpp>

#include <type_traits>
#include <utility>

namespace Seira::Impl {

/// `Argument` is a space, or else what `view_alloc` takes or returns. The result is the memory
/// space of the mirror, or void for the View's own host space.
template <class Argument>
auto mirror_space() {
  if constexpr (Kokkos::is_space<Argument>::value) {
    return std::type_identity<typename Argument::memory_space>();
  } else {
    return std::type_identity<MemorySpaceIn<Argument>>();
  }
}

template <class Argument>
using MirrorSpace = typename decltype(mirror_space<Argument>())::type;

template <class Argument>
inline constexpr Init mirror_init = init_of<Argument>;
template <class Space>
  requires Kokkos::is_space<Space>::value
inline constexpr Init mirror_init<Space> = Init::OnInstance;

/// The type that Kokkos would return. Its calls are unqualified, so that they find the overloads of
/// containers whose headers come after Seira's.
template <bool AlwaysNew, class View, class... Space>
auto mirror_type(const View& view, const Space&... space) {
  if constexpr (AlwaysNew) {
    return std::type_identity<decltype(create_mirror(Kokkos::WithoutInitializing, space...,
                                                     view))>();
  } else {
    return std::type_identity<decltype(create_mirror_view(Kokkos::WithoutInitializing, space...,
                                                          view))>();
  }
}

template <bool AlwaysNew, class View, class Space>
struct MirrorOf : decltype(mirror_type<AlwaysNew>(std::declval<View>(), Space())){};
template <bool AlwaysNew, class View>
struct MirrorOf<AlwaysNew, View, void> : decltype(mirror_type<AlwaysNew>(std::declval<View>())) {};

/// On a GPU instance there is nothing to pretend: such a View is one allocation there too.
template <class Exec, class View>
void tell_of_own_mirror(const View& view, bool in_step = false) {
  if (checking && !Backend<Exec>::asynchronous)
    Check::mirrored(Region::of(plain_view(view)), in_step);
}

/// `create_mirror` if `AlwaysNew`, or else `create_mirror_view`. An empty label stands for one
/// that is made from the View's.
template <bool AlwaysNew, Init How, class Space, class Exec, class View>
auto make_mirror(const Instance<Exec>& instance, const char* name, const View& view,
                 const Label& given = "") {
  static_assert(!AnyDualView<View>, "Seira: a DualView has its mirror already, in view_host()");
  if constexpr (AnyDualView<View> || !Supported<View>::value) {
    return view;
  } else {
    using Mirror = typename MirrorOf<AlwaysNew, View, Space>::type;
    if constexpr (!AlwaysNew &&
                  std::is_same_v<typename Mirror::memory_space, typename View::memory_space> &&
                  std::is_same_v<typename Mirror::value_type, typename View::value_type>) {
      tell_of_own_mirror<Exec>(view);
      return Mirror(view);
    } else {
      const Label label = given.impl_or_else(view.label() + "_mirror");
      const Call call{name, label};
      const ToolRegion region(call);
      return new_container<How>(instance, call, Shape<Mirror>::like(view));
    }
  }
}

/// `ByExec` says that the caller has named the space by an execution space.
template <class Space, bool ByExec = false, class Exec, class View>
auto make_mirror_and_copy(const Instance<Exec>& instance, const View& view, const Label& given) {
  const char* const name = "create_mirror_view_and_copy";
  // Kokkos's own copies bytes, but an assignment needs an element that is alive.
  constexpr Init how =
      std::is_trivially_copyable_v<typename View::value_type> ? Init::None : Init::OnInstance;
  if constexpr (!ViewLike<View>) {
    return make_mirror<false, how, Space>(instance, name, view);
  } else {
    const Label label = given.impl_or_else(view.label());
    auto mirror = make_mirror<false, how, Space>(instance, name, view, label);
    // On a host the result has the source's own type, so the space must tell the direction. There
    // the device's memory is `HostSpace` too, and only a source of a mirror's type shows that it is
    // meant.
    constexpr bool to_host = std::is_void_v<Space> || (std::is_same_v<Space, Kokkos::HostSpace> &&
                                                       !ByExec && mirror_likeness<View> < 2);
    copy_views(instance, {name, label}, mirror, view,
               to_host ? MirrorCopy::ToHost : MirrorCopy::ToDevice);
    return mirror;
  }
}

}  // namespace Seira::Impl
