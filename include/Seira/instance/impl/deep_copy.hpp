// SPDX-License-Identifier: Apache-2.0
#pragma once

// Copies and fills of any layouts and memory spaces.

#include <Seira/instance/impl/result.hpp>
#include <Seira/instance/impl/strided.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

namespace Seira::Impl {

template <class View>
inline constexpr MemoryKind kind_of = memory_kind<typename View::memory_space>;

/// Whether Seira leaves an instance's calls on these Views to Kokkos; `Foreign` is the last kind.
template <class... SpacesAndViews>
inline constexpr bool foreign = std::max({kind_of<SpacesAndViews>...}) == MemoryKind::Foreign;

template <class View>
std::string extents_of(const View& view) {
  std::string text = '"' + view.label() + "\" (";
  for (std::size_t axis = 0; axis != View::rank(); ++axis) {
    text += (axis > 0 ? " x " : "") + std::to_string(view.extent(axis));
  }
  return text + ")";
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
  if constexpr (Backend<Exec>::asynchronous) {
    const bool bytes_suffice =
        std::is_same_v<T, F> && (std::is_trivially_copyable_v<T> || kind_of<To> != kind_of<From>);
    const bool on_host = kind_of<To> == MemoryKind::Host && kind_of<From> == MemoryKind::Host;
    if (on_host && pageable(to) && pageable(from)) {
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
  const Box box = Box::common(to, to);
  const Fill<typename To::value_type> action{to.data(), value};
  if (box.size() == 0) return;
  if constexpr (!Backend<Exec>::asynchronous && !reaches<Exec, To>) {
    delegate_to_gpu<typename To::memory_space>(
        instance, call, to.data(), [&](const auto& gpu) { fill(gpu, call, to, value); });
  } else if (Backend<Exec>::asynchronous && pageable(to)) {
    const Operation operation(queue_of(instance), call);
    apply_here(box, action);
  } else {
    apply_on(instance, call, box, action);
  }
}

/// Tells Kokkos Tools of a copy, as `Kokkos::deep_copy` does.
class CopyEvent {
 public:
  template <class To, class From>
  CopyEvent(const To& to, const From& from) : m_raised(Kokkos::Tools::profileLibraryLoaded()) {
    if (!m_raised) return;
    Kokkos::Tools::beginDeepCopy(
        Kokkos::Tools::make_space_handle(To::memory_space::name()), to.label(), to.data(),
        Kokkos::Tools::make_space_handle(From::memory_space::name()), from.label(), from.data(),
        to.size() * sizeof(typename To::value_type));
  }
  CopyEvent(const CopyEvent&) = delete;
  CopyEvent& operator=(const CopyEvent&) = delete;
  ~CopyEvent() {
    if (m_raised) Kokkos::Tools::endDeepCopy();
  }

 private:
  bool m_raised;
};

/// False if there is nothing to copy.
template <class To, class From>
bool check_copy(const To& to, const From& from, const Call& call) {
  for (std::size_t axis = 0; axis != To::rank(); ++axis) {
    if (to.extent(axis) != from.extent(axis)) {
      call.fail("the extents differ: " + extents_of(to) + " from " + extents_of(from));
    }
  }
  if (to.size() == 0 || (to.data() == nullptr && from.data() == nullptr)) return false;
  if (to.data() == nullptr || from.data() == nullptr) call.fail("one View has no memory");
  const auto to_at = reinterpret_cast<std::uintptr_t>(to.data());
  const auto from_at = reinterpret_cast<std::uintptr_t>(from.data());
  const Box box = Box::common(to, from);
  if (to_at == from_at && std::all_of(box.axes, box.axes + box.rank,
                                      [](const Box::Axis& axis) { return axis.to == axis.from; })) {
    return false;
  }
  if (to.span_is_contiguous() && from.span_is_contiguous() &&
      to_at < from_at + from.span() * sizeof(*from.data()) &&
      from_at < to_at + to.span() * sizeof(*to.data())) {
    call.fail("the Views overlap: " + extents_of(to) + " from " + extents_of(from));
  }
  return true;
}

}  // namespace Seira::Impl
