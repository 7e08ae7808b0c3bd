// SPDX-License-Identifier: Apache-2.0
#pragma once

// Kokkos's mirrors of a View, `DynRankView` or `OffsetView`, with the types that Kokkos gives them.
// A new one is made as by `make_view`: after the work already on the instance, and the host does
// not wait for a GPU. `how` is `WithoutInitializing`, a space, or the result of `view_alloc`.

#include <Seira/instance/impl/mirror.hpp>
#include <Seira/instance/make_view.hpp>

namespace Seira {

/// `view` itself if it is in the mirror's memory, or else a new View like it.
template <ExecutionSpace Exec, KokkosContainer View>
[[nodiscard]] auto create_mirror_view(const Instance<Exec>& instance, const View& view) {
  return Impl::make_mirror<false, Impl::Init::OnInstance, void>(instance, "create_mirror_view",
                                                                view);
}

template <ExecutionSpace Exec, ViewPropertyArgument How, KokkosContainer View>
[[nodiscard]] auto create_mirror_view(const Instance<Exec>& instance, const How& /*how*/,
                                      const View& view) {
  return Impl::make_mirror<false, Impl::mirror_init<How>, Impl::MirrorSpace<How>>(
      instance, "create_mirror_view", view);
}

template <ExecutionSpace Exec, class Space, KokkosContainer View>
  requires Kokkos::is_space<Space>::value
[[nodiscard]] auto create_mirror_view(const Instance<Exec>& instance,
                                      WithoutInitializingTag /*tag*/, const Space& /*space*/,
                                      const View& view) {
  return Impl::make_mirror<false, Impl::Init::None, Impl::MirrorSpace<Space>>(
      instance, "create_mirror_view", view);
}

/// Always a new View.
template <ExecutionSpace Exec, KokkosContainer View>
[[nodiscard]] auto create_mirror(const Instance<Exec>& instance, const View& view) {
  return Impl::make_mirror<true, Impl::Init::OnInstance, void>(instance, "create_mirror", view);
}

template <ExecutionSpace Exec, ViewPropertyArgument How, KokkosContainer View>
[[nodiscard]] auto create_mirror(const Instance<Exec>& instance, const How& /*how*/,
                                 const View& view) {
  return Impl::make_mirror<true, Impl::mirror_init<How>, Impl::MirrorSpace<How>>(
      instance, "create_mirror", view);
}

template <ExecutionSpace Exec, class Space, KokkosContainer View>
  requires Kokkos::is_space<Space>::value
[[nodiscard]] auto create_mirror(const Instance<Exec>& instance, WithoutInitializingTag /*tag*/,
                                 const Space& /*space*/, const View& view) {
  return Impl::make_mirror<true, Impl::Init::None, Impl::MirrorSpace<Space>>(instance,
                                                                             "create_mirror", view);
}

/// `create_mirror_view` and then `deep_copy`, so fence the instance before the host reads the
/// result. A new View takes the label, or else that of `view`.
template <ExecutionSpace Exec, ViewPropertyArgument How, KokkosContainer View>
[[nodiscard]] auto create_mirror_view_and_copy(const Instance<Exec>& instance, const How& how,
                                               const View& view, const Label& label = "") {
  if constexpr (ViewProperties<How>) {
    return Impl::make_mirror_and_copy<Impl::MirrorSpace<How>>(
        instance, view, label.impl_or_else(Impl::label_in(how).text()));
  } else {
    return Impl::make_mirror_and_copy<Impl::MirrorSpace<How>, ExecutionSpace<How>>(instance, view,
                                                                                   label);
  }
}

template <ExecutionSpace Exec, KokkosContainer View>
[[nodiscard]] auto create_mirror_view_and_copy(const Instance<Exec>& instance, const View& view,
                                               const Label& label = "") {
  return Impl::make_mirror_and_copy<void>(instance, view, label);
}

}  // namespace Seira
