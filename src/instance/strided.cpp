// SPDX-License-Identifier: Apache-2.0
#include <Seira/instance/impl/strided.hpp>
#include <span>

namespace Seira::Impl {

Box Box::between(const Region& to, const Region& from) {
  Box box;
  for (int axis = 1; axis < std::ssize(to.axes); ++axis) {
    const std::int64_t extent = std::min(to.axes[axis].count, from.axes[axis].count);
    if (extent == 1) continue;
    box.axes[box.rank++] = {extent, to.axes[axis].stride / to.axes[0].count,
                            from.axes[axis].stride / from.axes[0].count};
  }
  return box.simplified();
}

std::int64_t Box::size() const {
  std::int64_t product = 1;
  for (const Axis& axis : std::span(axes, rank)) product *= axis.extent;
  return product;
}

Box Box::packed(std::int64_t Axis::* side) const {
  Box result = *this;
  std::int64_t stride = 1;
  for (Axis& axis : std::span(result.axes, rank)) {
    axis.*side = stride;
    stride *= axis.extent;
  }
  return result;
}

Box Box::simplified() const {
  Box sorted = *this;
  const std::span its_axes(sorted.axes, rank);
  if (!std::ranges::is_sorted(its_axes, {}, &Axis::to))
    std::ranges::stable_sort(its_axes, {}, &Axis::to);
  Box result;
  for (const Axis& axis : std::span(sorted.axes, rank)) {
    if (axis.extent == 1) continue;
    Axis& last = result.axes[std::max(result.rank - 1, 0)];
    if (result.rank > 0 && axis.to == last.to * last.extent &&
        axis.from == last.from * last.extent) {
      last.extent *= axis.extent;
    } else {
      result.axes[result.rank++] = axis;
    }
  }
  result.rank = std::max(result.rank, 1);
  return result;
}

}  // namespace Seira::Impl
