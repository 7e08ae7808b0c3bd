// SPDX-License-Identifier: Apache-2.0
#pragma once

// `deep_copy` as a call: its checks, and what it tells Kokkos Tools and the checker.

#include <Seira/instance/impl/copy_elements.hpp>

#include <algorithm>
#include <string>
#include <type_traits>

namespace Seira::Impl {

/// Gives one message for a container that Seira has no calls for.
template <class Container>
struct Supported {
  static constexpr bool value = ViewLike<Container> || AnyDualView<Container>;
  static_assert(value,
                "Seira: this call takes a View, a DualView, a DynRankView or an OffsetView; for "
                "any other container, call Kokkos inside submit");
};

template <class Property>
concept NamesHostMemory =
    !ExecutionSpace<Property> && std::is_same_v<typename Property::memory_space, Kokkos::HostSpace>;

/// How sure it is that a View of this type would be a mirror in a build for a GPU: 2 for the type
/// that Kokkos gives mirrors, 1 for another that names the host's memory, and 0 for the rest.
template <class View>
inline constexpr int mirror_likeness = mirror_likeness<PlainView<View>>;
template <class Data, class... Properties>
inline constexpr int mirror_likeness<Kokkos::View<Data, Properties...>> =
    std::is_same_v<Kokkos::View<std::remove_const_t<Data>, Properties...>,
                   typename Kokkos::View<Data, Properties...>::host_mirror_type>
        ? 2
        : int{(NamesHostMemory<Properties> || ...)};

constexpr MirrorCopy direction_of(int to_likeness, int from_likeness) {
  return to_likeness > from_likeness   ? MirrorCopy::ToHost
         : to_likeness < from_likeness ? MirrorCopy::ToDevice
                                       : MirrorCopy::Unknown;
}

template <class View>
Access access_by_copy(const View& view, bool writes) {
  return Access::to(view, writes, mirror_likeness<View> > 0 ? Side::Both : Side::Device);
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

template <class View>
std::string extents_of(const View& view) {
  std::string text = '"' + view.label() + "\" (";
  for (std::size_t axis = 0; axis != rank_of(view); ++axis) {
    text += (axis > 0 ? " x " : "") + std::to_string(view.extent(axis));
  }
  return text + ")";
}

/// False if there is nothing to copy.
template <class To, class From>
bool check_copy(const To& to, const From& from, const Call& call) {
  bool alike = rank_of(to) == rank_of(from);
  for (std::size_t axis = 0; alike && axis != rank_of(to); ++axis)
    alike = to.extent(axis) == from.extent(axis);
  if (!alike) call.fail("the extents differ: " + extents_of(to) + " from " + extents_of(from));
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

/// `direction` matters only if the two are one View, whose copy the checker counts all the same.
template <class Exec, class To, class From>
void copy_views(const Instance<Exec>& instance, const Call& call, const To& to, const From& from,
                MirrorCopy direction) {
  check_callable(&queue_of(instance), call);
  const bool copies = check_copy(to, from, call);
  const CallScope scope(queue_of(instance), call, [&](Uses& uses) {
    if (copies) {
      uses.exact = {access_by_copy(to, true), access_by_copy(from, false)};
    } else if (!Backend<Exec>::asynchronous) {
      uses.exact = Check::copy_through_mirror(Access::to(to, true), direction);
    }
  });
  if constexpr (!std::is_const_v<typename To::value_type>) {
    if (!copies) return;
    if constexpr (foreign<Exec, To, From>) {
      // Unqualified, to find the overloads of containers whose headers come after Seira's.
      instance.submit(call.label, [&](const Exec& exec) { deep_copy(exec, to, from); });
    } else {
      const CopyEvent event(to, from);
      copy_common(instance, call, plain_view(to), plain_view(from));
    }
  }
}

template <class Exec, class To>
void fill_view(const Instance<Exec>& instance, const Call& call, const To& to,
               const typename To::value_type& value) {
  check_callable(&queue_of(instance), call);
  const CallScope scope(queue_of(instance), call,
                        [&](Uses& uses) { uses.exact = {access_by_copy(to, true)}; });
  if constexpr (foreign<Exec, To>) {
    instance.submit(call.label, [&](const Exec& exec) { Kokkos::deep_copy(exec, to, value); });
  } else if (to.data() != nullptr) {
    fill(instance, call, to, value);
  }
}

/// Reads the one element of a View of rank 0, with a local fence.
template <class Exec, class From>
void read_value(const Instance<Exec>& instance, const Call& call,
                typename From::non_const_value_type& value, const From& from) {
  const Unowned<typename From::non_const_value_type, Kokkos::HostSpace> target(&value);
  const CallScope scope(queue_of(instance), call, [&](Uses& uses) {
    uses.read(from);
    uses.fences = true;
  });
  const auto copy_into = [&](const auto& to) {
    copy_views(instance, call, to, from, MirrorCopy::ToHost);
  };
  if constexpr (Backend<Exec>::asynchronous && !copied_by_host<Exec, decltype(target), From>) {
    deliver_to_host(queue_of(instance), target, call, copy_into);
  } else {
    copy_into(target);
    if constexpr (Backend<Exec>::asynchronous) queue_of(instance).fence(call);
  }
}

}  // namespace Seira::Impl
