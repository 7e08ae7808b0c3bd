// SPDX-License-Identifier: Apache-2.0
#pragma once

// Loops over the elements of Views of any rank and layout, with one kernel for each element type.

#include <Seira/backend/device.hpp>
#include <Seira/instance/parallel_for.hpp>
#include <algorithm>
#include <cstdint>

namespace Seira::Impl {

/// The indices that a copy visits, with the strides of both sides.
struct Box {
  struct Axis {
    std::int64_t extent = 1;
    std::int64_t to = 1;
    std::int64_t from = 1;
  };

  int rank = 0;
  Axis axes[8];

  /// The indices that both Views have, as few axes as possible, the target's densest first.
  template <class To, class From>
  static Box common(const To& to, const From& from) {
    return between(Region::of(plain_view(to)), Region::of(plain_view(from)));
  }

  /// From a View to a dense buffer in which its last index runs fastest.
  template <class View>
  static Box flattening(const View& view) {
    Box box;
    if constexpr (View::rank() > 0) {
      for (std::size_t axis = View::rank(); axis-- > 0;) {
        box.axes[box.rank++] = {static_cast<std::int64_t>(view.extent(axis)), 1,
                                static_cast<std::int64_t>(view.stride(axis))};
      }
    }
    return box.rank == 1 && box.axes[0].extent > 1 ? box : box.packed(&Axis::to).simplified();
  }

  [[nodiscard]] std::int64_t size() const;
  [[nodiscard]] bool contiguous() const {
    return rank == 1 && axes[0].to == 1 && axes[0].from == 1;
  }
  /// The same with one side, `&Axis::to` or `&Axis::from`, packed densely.
  [[nodiscard]] Box packed(std::int64_t Axis::* side) const;

 private:
  static Box between(const Region& to, const Region& from);
  [[nodiscard]] Box simplified() const;
};

/// Actions on one element, given its offsets on both sides.
template <class To, class From>
struct Assign {
  To* to;
  const From* from;
  SEIRA_IMPL_HOST_CALLS_ALLOWED
  KOKKOS_FUNCTION void operator()(std::int64_t i, std::int64_t j) const {
    if constexpr (std::is_same_v<To, From>) {
      to[i] = from[j];
    } else {
      to[i] = static_cast<To>(from[j]);
    }
  }
};

template <class T>
struct Fill {
  T* to;
  T value;
  SEIRA_IMPL_HOST_CALLS_ALLOWED
  KOKKOS_FUNCTION void operator()(std::int64_t i, std::int64_t /*j*/) const { to[i] = value; }
};

/// Applies an action to one strip of up to `Strip` elements along a box's first axis.
template <class Action, std::int64_t Strip>
struct StripKernel {
  Box box;
  Action action;

  [[nodiscard]] KOKKOS_FUNCTION std::int64_t strips_per_line() const {
    return (box.axes[0].extent + Strip - 1) / Strip;
  }
  [[nodiscard]] std::int64_t strips() const {
    return box.size() / box.axes[0].extent * strips_per_line();
  }

  KOKKOS_FUNCTION void operator()(std::int64_t strip) const {
    const Box::Axis line = box.axes[0];
    std::int64_t rest = box.rank > 1 ? strip / strips_per_line() : 0;
    const std::int64_t first = (strip - rest * strips_per_line()) * Strip;
    std::int64_t to = first * line.to;
    std::int64_t from = first * line.from;
    for (int axis = 1; axis < box.rank; ++axis) {
      const std::int64_t index = rest % box.axes[axis].extent;
      rest /= box.axes[axis].extent;
      to += index * box.axes[axis].to;
      from += index * box.axes[axis].from;
    }
    const std::int64_t count = Kokkos::min(std::int64_t{Strip}, line.extent - first);
    const Action local = action;
    if (line.to == 1 && line.from == 1) {
      for (std::int64_t i = 0; i < count; ++i) local(to + i, from + i);
    } else {
      for (std::int64_t i = 0; i < count; ++i) local(to + i * line.to, from + i * line.from);
    }
  }
};

inline constexpr std::int64_t host_strip = 4096;

/// Applies an action to a box that is not empty, on the calling thread.
template <class Action>
void apply_here(const Box& box, const Action& action) {
  const StripKernel<Action, host_strip> kernel{box, action};
  for (std::int64_t strip = 0; strip < kernel.strips(); ++strip) kernel(strip);
}

/// The same as one operation of an instance.
template <class Exec, class Action>
void apply_on(const Instance<Exec>& instance, const Call& call, const Box& box,
              const Action& action) {
  constexpr bool host = !Backend<Exec>::asynchronous &&
                        Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible;
  const Operation operation(queue_of(instance), call);
  if constexpr (host) {
    constexpr std::int64_t worth_threads = 8 * host_strip;
    if (box.size() < worth_threads ||
        Backend<Exec>::launch_obstacle(InstanceAccess::exec(instance), false) != nullptr) {
      apply_here(box, action);
      return;
    }
  }
  const StripKernel<Action, host ? host_strip : 1> kernel{box, action};
  parallel_for(instance, std::string("Seira::") + call.name + " [" + call.label.text() + "]",
               LongRange<Exec>(0, kernel.strips()), kernel);
}

}  // namespace Seira::Impl
