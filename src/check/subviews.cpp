// SPDX-License-Identifier: Apache-2.0

#include "subviews.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <utility>

namespace Seira::Impl::Check {
namespace {

constexpr std::size_t most_rank = 5;

template <std::size_t Rank>
struct DataOfRank {
  using type = typename DataOfRank<Rank - 1>::type*;
};
template <>
struct DataOfRank<0> {
  using type = char;
};

/// A View's layout in memory does not depend on its elements or its space, so one type reads all.
template <std::size_t Rank, class Layout>
void read_as(std::span<const std::uintptr_t> words, std::vector<Reading>& readings) {
  using View = Kokkos::View<typename DataOfRank<Rank>::type, Layout, Kokkos::HostSpace>;
  if (words.size_bytes() < sizeof(View)) return;
  alignas(View) std::byte bytes[sizeof(View)];
  std::memcpy(bytes, words.data(), sizeof(View));
  const View& view = *std::launder(reinterpret_cast<const View*>(bytes));
  // Kokkos multiplies extents to get strides, and takes them to be sound.
  double elements = 1;
  for (std::size_t axis = 0; axis < Rank; ++axis)
    elements *= static_cast<double>(view.extent(axis));
  if (elements >= 1 && elements < 0x1p48) readings.push_back({Region::of(view), sizeof(View)});
}

template <std::size_t... Below>
std::vector<Reading> read_as_all(std::span<const std::uintptr_t> words,
                                 std::index_sequence<Below...> /*ranks*/) {
  std::vector<Reading> readings;
  (read_as<Below + 1, Kokkos::LayoutLeft>(words, readings), ...);
  (read_as<Below + 1, Kokkos::LayoutRight>(words, readings), ...);
  (read_as<Below + 1, Kokkos::LayoutStride>(words, readings), ...);
  return readings;
}

/// The axes that a View has, without that of an element's bytes.
std::vector<Region::Axis> axes_of(const Region& region) {
  std::vector<Region::Axis> axes(region.axes + 1, std::end(region.axes));
  while (!axes.empty() && axes.back() == Region::Axis()) axes.pop_back();
  return axes;
}

/// Turns strides in elements into strides in bytes. False if the region leaves the allocation, or
/// has an element twice.
bool scale_to_fit(Region& region, std::int64_t element, const Known& allocation) {
  const auto room =
      static_cast<std::int64_t>(allocation.first + allocation.bytes - region.first) / element;
  std::vector<Region::Axis> axes = axes_of(region);
  std::ranges::sort(axes, {}, &Region::Axis::stride);
  std::int64_t span = 1;
  for (const auto [count, stride] : axes) {
    if (stride < 1 || std::cmp_greater(stride, allocation.bytes)) return false;
    if (count > 1 && (stride < span || count - 1 > (room - span) / stride)) return false;
    span += (count - 1) * stride;
  }
  region.axes[0].count = element;
  for (Region::Axis& axis : std::span(region.axes).subspan(1)) axis.stride *= element;
  return room > 0;
}

/// Whether `Kokkos::subview` can give `part` from `whole`: its axes are some of those of `whole`,
/// in their order, and each ends within its own.
bool is_subview(const Region& part, const Region& whole) {
  const std::vector<Region::Axis> axes = axes_of(whole);
  const auto offset = static_cast<std::int64_t>(part.first - whole.first);
  const auto index_along = [&](const Region::Axis& axis) {
    std::int64_t rest = offset;
    std::vector<Region::Axis> outer = axes;
    std::ranges::sort(outer, std::greater(), &Region::Axis::stride);
    for (const Region::Axis& each : outer) {
      if (each.stride > axis.stride && each.count > 1) rest %= each.stride;
    }
    return axis.count > 1 ? rest / axis.stride : 0;
  };
  auto next = axes.begin();
  for (const Region::Axis& axis : axes_of(part)) {
    next = std::find_if(next, axes.end(), [&](const Region::Axis& own) {
      return own.stride == axis.stride && index_along(own) + axis.count <= own.count;
    });
    if (next == axes.end()) return false;
    ++next;
  }
  return true;
}

std::int64_t element_size(const Known& allocation, std::uintptr_t record) {
  if (allocation.shape)
    return record == allocation.record && axes_of(*allocation.shape).size() <= most_rank
               ? allocation.shape->axes[0].count
               : 0;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const auto* const data = reinterpret_cast<const void*>(allocation.first);
  return allocation.space == "Host"
             ? static_cast<std::int64_t>(element_size_in(data, record, allocation.label))
             : 0;
}

}  // namespace

std::vector<Reading> read_subview(const Known& allocation, std::span<const std::uintptr_t> words) {
  const std::uintptr_t record = record_in(words.front());
  const std::int64_t element = record != 0 ? element_size(allocation, record) : 0;
  if (element == 0) return {};
  std::vector<Reading> all = read_as_all(words, std::make_index_sequence<most_rank>());
  std::ranges::stable_sort(all, std::greater(), &Reading::view_bytes);
  std::vector<Reading> readings;
  for (Reading& each : all) {
    if (scale_to_fit(each.region, element, allocation) &&
        (!allocation.shape || is_subview(each.region, *allocation.shape)) &&
        std::ranges::count(readings, each.region, &Reading::region) == 0) {
      readings.push_back(each);
    }
  }
  return readings;
}

}  // namespace Seira::Impl::Check
