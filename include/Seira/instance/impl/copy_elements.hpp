// SPDX-License-Identifier: Apache-2.0
#pragma once

// Copies and fills of any layouts and memory spaces.

#include <Seira/backend/view_properties.hpp>
#include <Seira/instance/impl/result.hpp>
#include <Seira/instance/impl/strided.hpp>

#include <algorithm>
#include <cstddef>
#include <type_traits>

namespace Seira::Impl {

template <class View>
inline constexpr MemoryKind kind_of = memory_kind<typename View::memory_space>;
template <ViewLike View>
  requires(!OrdinaryElements<PlainView<View>>)
inline constexpr MemoryKind kind_of<View> = MemoryKind::Foreign;

/// Whether Seira leaves an instance's calls on these Views to Kokkos; `Foreign` is the last kind.
template <class... SpacesAndViews>
inline constexpr bool foreign = std::max({kind_of<SpacesAndViews>...}) == MemoryKind::Foreign;

// NOLINTBEGIN(misc-redundant-expression): the two spaces may be one
/// Whether the calling thread must assign the elements. A class such as `std::string` has no code
/// for a GPU, and the assignment of one that owns a View may free it, which no kernel may do.
template <class Exec, class To, class From, class T = typename To::value_type>
inline constexpr bool copied_by_host =
    reaches<Kokkos::DefaultHostExecutionSpace, To> &&
    reaches<Kokkos::DefaultHostExecutionSpace, From> &&
    (!std::is_trivially_destructible_v<T> ||
     (Backend<Exec>::asynchronous && !std::is_trivially_copyable_v<T> &&
      kind_of<To> == MemoryKind::Host && kind_of<From> == MemoryKind::Host));
// NOLINTEND(misc-redundant-expression)

/// Applies an action on the calling thread, after the work already on the instance.
template <class Exec, class Action>
void apply_in_order(const Instance<Exec>& instance, const Call& call, const Box& box,
                    const Action& action) {
  const Operation operation(queue_of(instance), call);
  if constexpr (Backend<Exec>::asynchronous) queue_of(instance).fence(call);
  apply_here(box, action);
}

/// Runs `work` on a GPU instance of Seira's own, as one complete operation of a host instance.
template <class DeviceSpace, class Exec, class Work>
void delegate_to_gpu(const Instance<Exec>& instance, const Call& call, const void* device_data,
                     const Work& work) {
  const auto gpu =
      service_instance<typename DeviceSpace::execution_space>(call, device_holding(device_data));
  const Operation operation(queue_of(instance), call);
  work(gpu);
  queue_of(gpu).fence(call);
}

/// Whether a View's memory is the host's and out of a GPU's reach. No queued work can be using
/// such memory, since the runtime copies it during the call.
template <class View>
bool pageable(const View& view) {
  return kind_of<View> == MemoryKind::Host && !is_pinned(view.data());
}

/// The host takes part in a copy of pageable memory, so no graph can hold one.
inline void refuse_captured_pageable(Queue& queue, const Call& call) {
  const Operation operation(queue, call, Operation::Kind::Observes);
  if (queue.recording())
    call.fail(
        "a graph cannot use pageable host memory; take a View from Seira::create_mirror_view");
}

/// A strided copy on a GPU, where pageable memory passes through a pinned buffer.
template <class Exec, class To, class From>
void copy_strided_on_gpu(const Instance<Exec>& instance, const Call& call, const Box& box,
                         const To& to, const From& from) {
  using T = typename To::value_type;
  using F = typename From::non_const_value_type;
  Queue& queue = queue_of(instance);
  const auto size = static_cast<std::size_t>(box.size());
  if (pageable(from)) {
    const Staged<F> staged(queue, size, call);
    apply_here(box.packed(&Box::Axis::to), Assign<F, F>{staged.data(), from.data()});
    apply_on(instance, call, box.packed(&Box::Axis::from), Assign<T, F>{to.data(), staged.data()});
  } else if (pageable(to)) {
    const Staged<T> staged(queue, size, call);
    const Operation operation(queue, call);
    apply_on(instance, call, box.packed(&Box::Axis::to), Assign<T, F>{staged.data(), from.data()});
    queue.fence(call);
    apply_here(box.packed(&Box::Axis::from), Assign<T, T>{to.data(), staged.data()});
  } else {
    apply_on(instance, call, box, Assign<T, F>{to.data(), from.data()});
  }
}

/// Copies the indices that both Views have.
template <class Exec, class To, class From>
void copy_common(const Instance<Exec>& instance, const Call& call, const To& to, const From& from) {
  using T = typename To::value_type;
  using F = typename From::non_const_value_type;
  const Box box = Box::common(to, from);
  if (box.size() == 0) return;
  if constexpr (copied_by_host<Exec, To, From>) {
    apply_in_order(instance, call, box, Assign<T, F>{to.data(), from.data()});
  } else if constexpr (Backend<Exec>::asynchronous) {
    const bool bytes_suffice =
        std::is_same_v<T, F> && (std::is_trivially_copyable_v<T> || kind_of<To> != kind_of<From>);
    const bool on_host = kind_of<To> == MemoryKind::Host && kind_of<From> == MemoryKind::Host;
    const bool pages[] = {pageable(to), pageable(from)};
    if (pages[0] || pages[1]) refuse_captured_pageable(queue_of(instance), call);
    if (pages[0] && pages[1]) {
      const Operation operation(queue_of(instance), call);
      apply_here(box, Assign<T, F>{to.data(), from.data()});
    } else if (box.contiguous() && bytes_suffice && !on_host) {
      const Operation operation(queue_of(instance), call);
      copy_bytes(queue_of(instance).stream(), to.data(), from.data(), box.size() * sizeof(T));
    } else {
      copy_strided_on_gpu(instance, call, box, to, from);
    }
  } else if constexpr (reaches<Exec, To> && reaches<Exec, From>) {
    apply_on(instance, call, box, Assign<T, F>{to.data(), from.data()});
  } else {
    using Far = std::conditional_t<reaches<Exec, To>, From, To>;
    const void* const far = reaches<Exec, To> ? static_cast<const void*>(from.data()) : to.data();
    delegate_to_gpu<typename Far::memory_space>(
        instance, call, far, [&](const auto& gpu) { copy_common(gpu, call, to, from); });
  }
}

template <class Exec, class To>
void fill(const Instance<Exec>& instance, const Call& call, const To& to,
          const typename To::value_type& value) {
  using T = typename To::value_type;
  Box box = Box::common(to, to);
  if (box.size() == 0) return;
  if constexpr (copied_by_host<Exec, To, To>) {
    for (Box::Axis& axis : box.axes) axis.from = 0;
    apply_in_order(instance, call, box, Assign<T, T>{to.data(), std::addressof(value)});
  } else if constexpr (!Backend<Exec>::asynchronous && !reaches<Exec, To>) {
    delegate_to_gpu<typename To::memory_space>(
        instance, call, to.data(), [&](const auto& gpu) { fill(gpu, call, to, value); });
  } else if (Backend<Exec>::asynchronous && pageable(to)) {
    const Operation operation(queue_of(instance), call);
    refuse_captured_pageable(queue_of(instance), call);
    apply_here(box, Fill<T>{to.data(), value});
  } else {
    apply_on(instance, call, box, Fill<T>{to.data(), value});
  }
}

}  // namespace Seira::Impl
