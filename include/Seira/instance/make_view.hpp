// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/deep_copy.hpp>
#include <Seira/instance/impl/make_view.hpp>

#include <type_traits>

namespace Seira {

/// The type of `Kokkos::WithoutInitializing`.
using WithoutInitializingTag = std::remove_const_t<decltype(Kokkos::WithoutInitializing)>;

/// What `make_view<Data, Properties...>` returns: `Kokkos::View<Data, Properties...>`, in the
/// memory of `Exec` unless the properties name a space.
template <ExecutionSpace Exec, class Data, class... Properties>
using ViewOn = typename Impl::ViewFor<Exec, Data, Properties...>::type;

/// A plain, reference-counted View of value-initialised elements. Its allocation and fill follow
/// the work already on the instance, and the host does not wait for a GPU. Dropping it never waits.
template <class Data, class... Properties, ExecutionSpace Exec, class... Shape>
  requires ViewShape<Shape...>
[[nodiscard]] ViewOn<Exec, Data, Properties...> make_view(const Instance<Exec>& instance,
                                                          const Label& label,
                                                          const Shape&... shape) {
  using View = ViewOn<Exec, Data, Properties...>;
  const Impl::Call call{"make_view", label};
  return Impl::new_view<View, true>(instance, call, Impl::checked_layout<View>(call, shape...));
}

/// The same without the fill. No constructors or destructors run.
template <class Data, class... Properties, ExecutionSpace Exec, class... Shape>
  requires ViewShape<Shape...>
[[nodiscard]] ViewOn<Exec, Data, Properties...> make_view(const Instance<Exec>& instance,
                                                          WithoutInitializingTag /*tag*/,
                                                          const Label& label,
                                                          const Shape&... shape) {
  using View = ViewOn<Exec, Data, Properties...>;
  const Impl::Call call{"make_view", label};
  return Impl::new_view<View, false>(instance, call, Impl::checked_layout<View>(call, shape...));
}

/// A View that is ready for every instance on return. The host waits for its fill alone.
template <class Data, class... Properties, class... Shape>
  requires ViewShape<Shape...>
[[nodiscard]] Kokkos::View<Data, Properties...> make_view(const Label& label,
                                                          const Shape&... shape) {
  return Impl::ready_view<Kokkos::View<Data, Properties...>, true>({"make_view", label}, shape...);
}

template <class Data, class... Properties, class... Shape>
  requires ViewShape<Shape...>
[[nodiscard]] Kokkos::View<Data, Properties...> make_view(WithoutInitializingTag /*tag*/,
                                                          const Label& label,
                                                          const Shape&... shape) {
  return Impl::ready_view<Kokkos::View<Data, Properties...>, false>({"make_view", label}, shape...);
}

}  // namespace Seira
