// SPDX-License-Identifier: Apache-2.0
#pragma once

// Allocates Views from the pool, and begins the lives of their elements.

#include <Seira/instance/deep_copy.hpp>
#include <Seira/instance/impl/allocation.hpp>
#include <Seira/instance/impl/view_shape.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <type_traits>

namespace Seira::Impl {

/// Gives one message for a type that cannot be given new memory.
template <class View, Init How>
struct Allocatable : Supported<View> {};
template <ViewLike View, Init How>
struct Allocatable<View, How> {
  static constexpr bool owning = WritableViewLike<View> && !View::memory_traits::is_unmanaged;
  static_assert(owning, "Seira: a new View is managed, and its elements are not const");
  static constexpr bool ordinary = OrdinaryElements<PlainView<View>>;
  static_assert(ordinary,
                "Seira: a View with a mapping of its own is made by Kokkos; call it inside submit");
  static constexpr bool reachable =
      How != Init::OnHost || reaches<Kokkos::DefaultHostExecutionSpace, View>;
  static_assert(reachable, "Seira: SequentialHostInit needs memory that the host can reach");
  static constexpr bool value = owning && ordinary && reachable;
};
template <AnyDualView Dual, Init How>
struct Allocatable<Dual, How> : Allocatable<typename Dual::t_dev, Init::None> {};

template <class T>
struct Construct {
  T* data;
  SEIRA_IMPL_HOST_CALLS_ALLOWED
  KOKKOS_FUNCTION void operator()(std::int64_t i, std::int64_t /*j*/) const {
    ::new (static_cast<void*>(data + i)) T();
  }
};

template <class T>
struct Destroy {
  T* data;
  KOKKOS_FUNCTION void operator()(std::int64_t i, std::int64_t /*j*/) const { data[i].~T(); }
};

/// Begins the elements' lives, and arranges their end. A new block of host memory is free of all
/// earlier work, so the host may fill it at once.
template <MemoryKind Kind, Init How, class Exec, class T>
void construct_elements(const Instance<Exec>& instance, const Call& call, Allocation& record,
                        T* data, std::size_t count) {
  constexpr bool gpu = Backend<Exec>::asynchronous;
  constexpr bool plain = std::is_trivially_destructible_v<T>;
  const Box box{1, {{static_cast<std::int64_t>(count)}}};
  if constexpr (Kind != MemoryKind::Device &&
                (How == Init::OnHost || !plain || (gpu && Kind != MemoryKind::Managed))) {
    std::uninitialized_value_construct_n(data, count);
    if (!plain) record.block().set_destructor([data, count] { std::destroy_n(data, count); });
    if constexpr (gpu && How != Init::OnHost && std::is_trivial_v<T>) {
      // A graph fills the View again at each replay. Only a capture is worth the instance's lock.
      if (queue_of(instance).stream().capture_id() == 0) return;
      const Operation operation(queue_of(instance), call);
      zero_bytes(queue_of(instance).stream(), data, count * sizeof(T));
    }
  } else if constexpr (gpu && plain && std::is_trivially_default_constructible_v<T>) {
    const Operation operation(queue_of(instance), call);
    zero_bytes(queue_of(instance).stream(), data, count * sizeof(T));
  } else {
    apply_on(instance, call, box, Construct<T>{data});
    if constexpr (!plain) {
      record.block().set_destructor(
          [data, box, label = call.label, device = queue_of(instance).stream().device()] {
            const Call release{"destroy", label};
            const auto service = service_instance<Exec>(release, device);
            apply_on(service, release, box, Destroy<T>{data});
            queue_of(service).fence(release);
          });
    }
  }
}

template <class View, Init How, class Exec>
View ordinary_view(const Instance<Exec>& instance, const Call& call,
                   const typename View::array_layout& layout) try {
  const std::string& label = call.label.text();
  if constexpr (How == Init::None) {
    return View(Kokkos::view_alloc(Kokkos::WithoutInitializing, label), layout);
  } else if constexpr (How == Init::OnHost) {
    return View(Kokkos::view_alloc(Kokkos::SequentialHostInit, label), layout);
  } else if constexpr (std::is_same_v<typename View::execution_space, Exec>) {
    return instance.submit(call.label, [&](const Exec& exec) {
      return View(Kokkos::view_alloc(exec, label), layout);
    });
  } else {
    return View(label, layout);
  }
} catch (const std::runtime_error& error) {
  call.fail(error.what());
}

template <class View, Init How, class Exec>
View pooled_view(const Instance<Exec>& instance, const Call& call,
                 const typename View::array_layout& layout) {
  using T = typename View::value_type;
  constexpr MemoryKind kind = kind_of<View>;
  Queue& queue = queue_of(instance);
  // Host memory for a GPU instance is pinned, so that copies to and from it need not wait.
  const Place place = kind == MemoryKind::Device ? working_place(queue.stream())
                      : kind == MemoryKind::Host ? shared_place(queue.stream())
                                                 : Place{kind};
  const std::size_t count = View(static_cast<T*>(nullptr), layout).span();
  auto* const record =
      new Allocation(View::memory_space::name(), call.label.text(),
                     allocate_pooled(place, count * sizeof(T), &queue, call), count * sizeof(T));
  View view = adopt(View(static_cast<T*>(record->data()), layout), record);
  if constexpr (How != Init::None) {
    if (count > 0) construct_elements<kind, How>(instance, call, *record, view.data(), count);
  }
  return view;
}

template <class View, Init How, class Exec>
View unchecked_view(const Instance<Exec>& instance, const Call& call,
                    const typename View::array_layout& layout) {
  check_callable(&queue_of(instance), call);
  if constexpr (!foreign<Exec, View> && alignof(typename View::value_type) <= memory_alignment) {
    if (pool_enabled(call)) {
      if constexpr (kind_of<View> == MemoryKind::Device && !Backend<Exec>::asynchronous) {
        const auto gpu = service_instance<typename View::execution_space>(call);
        View view = pooled_view<View, How>(gpu, call, layout);
        queue_of(gpu).fence(call);
        return view;
      } else {
        return pooled_view<View, How>(instance, call, layout);
      }
    }
  }
  return ordinary_view<View, How>(instance, call, layout);
}

/// To the checker even a View without a fill is written, since its memory may be in use until then.
template <class View, Init How, class Exec>
View new_view(const Instance<Exec>& instance, const Call& call,
              const typename View::array_layout& layout) {
  View view = [&] {
    const CheckScope silent(checking ? Check::begin_silence() : nullptr);
    return unchecked_view<View, How>(instance, call, layout);
  }();
  if (checking) Check::learn_shape(Access::to(view, true));
  const CheckScope checked(queue_of(instance), call,
                           [&](Uses& uses) { uses.exact = {access_by_copy(view, true)}; });
  return view;
}

template <Init How, class Exec, class View>
View new_container(const Instance<Exec>& instance, const Call& call, const Shape<View>& shape) {
  return shape.around(new_view<PlainView<View>, How>(instance, call, shape.layout));
}

}  // namespace Seira::Impl
