// SPDX-License-Identifier: Apache-2.0
#pragma once

// What `make_view` makes of its arguments: the View's type, and the container around its memory.

#include <Seira/instance/impl/dual_view.hpp>

#include <initializer_list>
#include <type_traits>
#include <vector>

namespace Seira::Impl {

/// A container's own type stands for itself.
template <class Data, class... Properties>
struct NamedView {
  using type = Kokkos::View<Data, Properties...>;
};
template <class View>
  requires ViewLike<View> || AnyDualView<View>
struct NamedView<View> {
  using type = View;
};

template <class Exec, class Data, class... Properties>
struct ViewFor {
  using Given = Kokkos::View<Data, Properties...>;
  using Layout = std::conditional_t<(Kokkos::is_array_layout_v<Properties> || ...),
                                    typename Given::array_layout, typename Exec::array_layout>;
  using type = std::conditional_t<
      std::is_same_v<Exec, Kokkos::DefaultExecutionSpace> ||
          (Kokkos::is_space<Properties>::value || ...),
      Given,
      std::conditional_t<sizeof...(Properties) == 0, Kokkos::View<Data, Exec>,
                         Kokkos::View<Data, Layout, Exec, typename Given::memory_traits>>>;
};
template <class Exec, class View>
  requires ViewLike<View> || AnyDualView<View>
struct ViewFor<Exec, View> {
  using type = View;
};

template <class View, Init How, class Exec, class... Extents>
View make_view(const Instance<Exec>& instance, const Label& label, const Extents&... extents) {
  if constexpr (!Allocatable<View, How>::value) {
    return View();
  } else {
    const Call call{"make_view", label};
    const ToolRegion region(call);
    if constexpr (AnyDualView<View>) {
      View dual;
      renew_dual<How>(instance, call, dual, Shape<typename View::t_dev>::of(call, extents...));
      return dual;
    } else {
      return new_container<How>(instance, call, Shape<View>::of(call, extents...));
    }
  }
}

/// The same on Seira's own instance, which it then fences.
template <class View, Init How, class... Extents>
View make_ready_view(const Label& label, const Extents&... extents) {
  const Call call{"make_view", label};
  const auto service = service_instance<typename View::execution_space>(call);
  View view = Impl::make_view<View, How>(service, label, extents...);
  queue_of(service).fence(call);
  return view;
}

template <class View, class Properties>
Label label_for(const Properties& properties) {
  using Space = MemorySpaceIn<Properties>;
  static_assert(std::is_void_v<Space> || std::is_same_v<Space, typename View::memory_space>,
                "Seira: the memory space in view_alloc is not the View's");
  return label_in(properties);
}

/// `name` is a label or properties, and `shape_of(call)` gives the shape.
template <class View, class Exec, class Name, class ShapeOf>
View make_offset_view(const Instance<Exec>& instance, const Name& name, const ShapeOf& shape_of) {
  if constexpr (ViewProperties<Name>) {
    const Label label = label_for<View>(name);
    const Call call{"make_view", label};
    const ToolRegion region(call);
    return new_container<init_of<Name>>(instance, call, shape_of(call));
  } else {
    return make_offset_view<View>(instance, Kokkos::view_alloc(Label(name).text()), shape_of);
  }
}

inline std::vector<std::pair<std::int64_t, std::int64_t>> given_ranges(
    std::initializer_list<BracedRange> all) {
  std::vector<std::pair<std::int64_t, std::int64_t>> ranges;
  for (const BracedRange& each : all) {
    if (each.given) ranges.push_back(each.range);
  }
  return ranges;
}

}  // namespace Seira::Impl
