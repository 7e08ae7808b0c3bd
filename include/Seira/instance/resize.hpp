// SPDX-License-Identifier: Apache-2.0
#pragma once

// These take a View, a `DualView` or a `DynRankView`. `how` is `WithoutInitializing`,
// `SequentialHostInit`, or the result of `Kokkos::view_alloc`.

#include <Seira/instance/impl/resize.hpp>
#include <Seira/instance/make_view.hpp>

namespace Seira {

/// Gives a View new extents and keeps the elements at the indices that remain, after the work
/// already on the instance; the host does not wait for a GPU. On an error the View is unchanged.
template <ExecutionSpace Exec, KokkosContainer View, class... Shape>
  requires ViewShape<Shape...>
void resize(const Instance<Exec>& instance, View& view, const Shape&... shape) {
  Impl::resize<Impl::Init::OnInstance>(instance, view, shape...);
}

template <ExecutionSpace Exec, ViewPropertyArgument How, KokkosContainer View, class... Shape>
  requires ViewShape<Shape...>
void resize(const Instance<Exec>& instance, const How& /*how*/, View& view, const Shape&... shape) {
  Impl::resize<Impl::init_of<How>>(instance, view, shape...);
}

/// The same without keeping any element. The old memory is released first, so that it can be
/// reused; if memory runs out, the View is left empty.
template <ExecutionSpace Exec, KokkosContainer View, class... Shape>
  requires ViewShape<Shape...>
void realloc(const Instance<Exec>& instance, View& view, const Shape&... shape) {
  Impl::realloc<Impl::Init::OnInstance>(instance, view, shape...);
}

template <ExecutionSpace Exec, ViewPropertyArgument How, KokkosContainer View, class... Shape>
  requires ViewShape<Shape...>
void realloc(const Instance<Exec>& instance, const How& /*how*/, View& view,
             const Shape&... shape) {
  Impl::realloc<Impl::init_of<How>>(instance, view, shape...);
}

}  // namespace Seira
