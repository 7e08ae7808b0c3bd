// SPDX-License-Identifier: Apache-2.0
#include <Seira/instance/vector.hpp>
#include <algorithm>

namespace Seira::Impl {

bool Footprint::overlaps(const Footprint& other) const {
  if (count == 0 || other.count == 0) return false;
  const auto end = [](const Footprint& each) {
    return each.first + (each.count - 1) * each.stride + each.element;
  };
  if (end(*this) <= other.first || end(other) <= first) return false;
  if (count == 1 && other.count == 1) return true;
  if (stride == other.stride && stride > 0) {
    const std::int64_t shift = ((other.first - first) % stride + stride) % stride;
    return shift < element || shift + other.element > stride;
  }
  for (std::int64_t i = 0; i < other.count; ++i) {
    // The last element here that starts before the end of the other's element i.
    const std::int64_t begin = other.first + i * other.stride - first;
    const std::int64_t last_byte = begin + other.element - 1;
    const std::int64_t nearest = stride > 0 ? std::min(last_byte / stride, count - 1) : 0;
    if (last_byte >= 0 && nearest * stride + element > begin) return true;
  }
  return false;
}

bool Footprint::overlaps_partly(const Footprint& other) const {
  const bool same =
      first == other.first && element == other.element && (stride == other.stride || count == 1);
  return !same && overlaps(other);
}

}  // namespace Seira::Impl
