// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/impl/resize.hpp>
#include <Seira/instance/make_view.hpp>

namespace Seira {

/// Gives a View new extents and keeps the elements at the indices that remain, after the work
/// already on the instance; the host does not wait for a GPU. On an error the View is unchanged.
template <ExecutionSpace Exec, WritableView View, class... Shape>
  requires ViewShape<Shape...>
void resize(const Instance<Exec>& instance, View& view, const Shape&... shape) {
  Impl::resize<true>(instance, view, shape...);
}

template <ExecutionSpace Exec, WritableView View, class... Shape>
  requires ViewShape<Shape...>
void resize(const Instance<Exec>& instance, WithoutInitializingTag /*tag*/, View& view,
            const Shape&... shape) {
  Impl::resize<false>(instance, view, shape...);
}

/// The same without keeping any element. The old memory is released first, so that it can be
/// reused; if memory runs out, the View is left empty.
template <ExecutionSpace Exec, WritableView View, class... Shape>
  requires ViewShape<Shape...>
void realloc(const Instance<Exec>& instance, View& view, const Shape&... shape) {
  Impl::realloc<true>(instance, view, shape...);
}

template <ExecutionSpace Exec, WritableView View, class... Shape>
  requires ViewShape<Shape...>
void realloc(const Instance<Exec>& instance, WithoutInitializingTag /*tag*/, View& view,
             const Shape&... shape) {
  Impl::realloc<false>(instance, view, shape...);
}

}  // namespace Seira
