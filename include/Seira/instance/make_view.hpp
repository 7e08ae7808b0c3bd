// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/deep_copy.hpp>
#include <Seira/instance/impl/make_view.hpp>

#include <cstdint>
#include <initializer_list>
#include <type_traits>

namespace Seira {

/// The type of `Kokkos::WithoutInitializing`.
using WithoutInitializingTag = std::remove_const_t<decltype(Kokkos::WithoutInitializing)>;

/// What `make_view<Data, Properties...>` returns: `Kokkos::View<Data, Properties...>`, in the
/// memory of `Exec` unless the properties name a space. If `Data` is itself the type of a View,
/// `DualView`, `DynRankView` or `OffsetView`, and stands alone, it is that type.
template <ExecutionSpace Exec, class Data, class... Properties>
using ViewOn = typename Impl::ViewFor<Exec, Data, Properties...>::type;

/// A plain, reference-counted View of value-initialised elements. Its allocation and fill follow
/// the work already on the instance, and the host does not wait for a GPU. Dropping it never waits.
template <class Data, class... Properties, ExecutionSpace Exec, class... Shape>
  requires ViewShape<Shape...>
[[nodiscard]] ViewOn<Exec, Data, Properties...> make_view(const Instance<Exec>& instance,
                                                          const Label& label,
                                                          const Shape&... shape) {
  return Impl::make_view<ViewOn<Exec, Data, Properties...>, Impl::Init::OnInstance>(instance, label,
                                                                                    shape...);
}

/// The same without the fill. No constructors or destructors run.
template <class Data, class... Properties, ExecutionSpace Exec, class... Shape>
  requires ViewShape<Shape...>
[[nodiscard]] ViewOn<Exec, Data, Properties...> make_view(const Instance<Exec>& instance,
                                                          WithoutInitializingTag /*tag*/,
                                                          const Label& label,
                                                          const Shape&... shape) {
  return Impl::make_view<ViewOn<Exec, Data, Properties...>, Impl::Init::None>(instance, label,
                                                                              shape...);
}

/// The same from `Kokkos::view_alloc`. The instance takes the place of one among the properties,
/// and `AllowPadding` adds none.
template <class Data, class... Properties, ExecutionSpace Exec, ViewProperties Alloc,
          class... Shape>
  requires ViewShape<Shape...>
[[nodiscard]] ViewOn<Exec, Data, Properties...> make_view(const Instance<Exec>& instance,
                                                          const Alloc& alloc,
                                                          const Shape&... shape) {
  using View = ViewOn<Exec, Data, Properties...>;
  return Impl::make_view<View, Impl::init_of<Alloc>>(instance, Impl::label_for<View>(alloc),
                                                     shape...);
}

/// An `OffsetView` from a label or properties, and `{first, last}` for each axis.
template <Impl::HasOffsets View, ExecutionSpace Exec, class Name>
  requires ViewProperties<Name> || std::convertible_to<const Name&, Label>
[[nodiscard]] View make_view(const Instance<Exec>& instance, const Name& name, Impl::BracedRange r0,
                             Impl::BracedRange r1 = {}, Impl::BracedRange r2 = {},
                             Impl::BracedRange r3 = {}, Impl::BracedRange r4 = {},
                             Impl::BracedRange r5 = {}, Impl::BracedRange r6 = {},
                             Impl::BracedRange r7 = {}) {
  return Impl::make_offset_view<View>(instance, name, [&](const Impl::Call& call) {
    return Impl::Shape<View>::of_ranges(call, Impl::given_ranges({r0, r1, r2, r3, r4, r5, r6, r7}));
  });
}

/// An `OffsetView` from a layout, and the first index of each axis.
template <Impl::HasOffsets View, ExecutionSpace Exec, ViewProperties Alloc,
          std::same_as<typename View::array_layout> Layout>
[[nodiscard]] View make_view(const Instance<Exec>& instance, const Alloc& alloc,
                             const Layout& layout, std::initializer_list<std::int64_t> firsts) {
  return Impl::make_offset_view<View>(instance, alloc, [&](const Impl::Call& call) {
    return Impl::Shape<View>::of_offset_layout(call, layout, firsts);
  });
}

/// A View that is ready for every instance on return. The host waits for its fill alone.
template <class Data, class... Properties, class... Shape>
  requires ViewShape<Shape...>
[[nodiscard]] typename Impl::NamedView<Data, Properties...>::type make_view(const Label& label,
                                                                            const Shape&... shape) {
  using View = typename Impl::NamedView<Data, Properties...>::type;
  return Impl::make_ready_view<View, Impl::Init::OnInstance>(label, shape...);
}

template <class Data, class... Properties, class... Shape>
  requires ViewShape<Shape...>
[[nodiscard]] typename Impl::NamedView<Data, Properties...>::type make_view(
    WithoutInitializingTag /*tag*/, const Label& label, const Shape&... shape) {
  using View = typename Impl::NamedView<Data, Properties...>::type;
  return Impl::make_ready_view<View, Impl::Init::None>(label, shape...);
}

template <class Data, class... Properties, ViewProperties Alloc, class... Shape>
  requires ViewShape<Shape...>
[[nodiscard]] typename Impl::NamedView<Data, Properties...>::type make_view(const Alloc& alloc,
                                                                            const Shape&... shape) {
  using View = typename Impl::NamedView<Data, Properties...>::type;
  return Impl::make_ready_view<View, Impl::init_of<Alloc>>(Impl::label_for<View>(alloc), shape...);
}

/// Promises that no other instance, not even a plain Kokkos one, has unfinished work on the View's
/// allocation, or will ever have any. Its memory is then reused without regard to their work, which
/// Seira may have no other way to tell from a use. The checker reports a broken promise.
template <ExecutionSpace Exec, class View>
  requires ViewLike<View> || AnyDualView<View>
void promise_local(const Instance<Exec>& instance, const View& view, const Label& label = "") {
  if constexpr (AnyDualView<View>) {
    Seira::promise_local(instance, view.view_device(), label);
    Seira::promise_local(instance, view.view_host(), label);
  } else {
    Impl::promise_local(Impl::queue_of(instance), Impl::record_of(Impl::plain_view(view)),
                        view.data(), {"promise_local", label});
  }
}

}  // namespace Seira
