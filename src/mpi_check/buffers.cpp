// SPDX-License-Identifier: Apache-2.0

#include "buffers.hpp"

#include <algorithm>
#include <optional>

namespace Seira::Impl::MpiCheck {
namespace {

/// The bytes of a datatype: runs of equal length at regular distances.
struct Pattern {
  std::int64_t offset = 0;
  /// The first is one run.
  std::vector<Region::Axis> axes;
  bool exact = true;

  void repeat(std::int64_t count, std::int64_t stride) {
    if (stride < 0) offset += (count - 1) * stride;
    if (axes.size() == 1 && std::abs(stride) == axes[0].count) {
      axes[0].count *= count;
    } else if (count != 1) {
      axes.push_back({count, std::abs(stride)});
    }
  }
};

std::int64_t extent_of(MPI_Datatype type) {
  MPI_Count lower = 0;
  MPI_Count extent = 0;
  PMPI_Type_get_extent_x(type, &lower, &extent);
  return extent;
}

struct Envelope {
  int integers = 0;
  int addresses = 0;
  int types = 0;
  int combiner = MPI_COMBINER_NAMED;

  explicit Envelope(MPI_Datatype type) {
    PMPI_Type_get_envelope(type, &integers, &addresses, &types, &combiner);
  }
};

/// `arguments` are the rank, and then the sizes, the counts, the starts and the order.
void cut_subarray(Pattern& pattern, const std::vector<int>& arguments, std::int64_t stride) {
  const int rank = arguments.front();
  for (int inner = 0; inner < rank; ++inner) {
    const int axis = arguments.back() == MPI_ORDER_C ? rank - 1 - inner : inner;
    pattern.offset += arguments[1 + 2 * rank + axis] * stride;
    pattern.repeat(arguments[1 + rank + axis], stride);
    stride *= arguments[1 + axis];
  }
}

Pattern pattern_of(MPI_Datatype type) {
  MPI_Count size = 0;
  MPI_Count lower = 0;
  MPI_Count span = 0;
  PMPI_Type_size_x(type, &size);
  PMPI_Type_get_true_extent_x(type, &lower, &span);
  const Envelope envelope(type);
  const int combiner = envelope.combiner;
  const bool blocks = combiner == MPI_COMBINER_VECTOR || combiner == MPI_COMBINER_HVECTOR;
  const bool regular = blocks || combiner == MPI_COMBINER_CONTIGUOUS ||
                       combiner == MPI_COMBINER_SUBARRAY || combiner == MPI_COMBINER_RESIZED ||
                       combiner == MPI_COMBINER_DUP;
  Pattern whole{lower, {{span, 1}}, size == span};
  if (size == span || !regular) return whole;

  std::vector<int> integers(envelope.integers);
  MPI_Aint addresses[2] = {};
  MPI_Datatype inner = MPI_DATATYPE_NULL;
  PMPI_Type_get_contents(type, envelope.integers, envelope.addresses, 1, integers.data(), addresses,
                         &inner);
  Pattern pattern = pattern_of(inner);
  const std::int64_t extent = extent_of(inner);
  if (Envelope(inner).combiner != MPI_COMBINER_NAMED) PMPI_Type_free(&inner);
  if (combiner == MPI_COMBINER_CONTIGUOUS) pattern.repeat(integers[0], extent);
  if (combiner == MPI_COMBINER_SUBARRAY) cut_subarray(pattern, integers, extent);
  if (blocks) {
    pattern.repeat(integers[1], extent);
    pattern.repeat(integers[0],
                   combiner == MPI_COMBINER_VECTOR ? integers[2] * extent : addresses[0]);
  }
  // One axis is kept for the call's own count.
  return pattern.axes.size() < std::size(Region().axes) ? pattern : whole;
}

}  // namespace

Buffers& Buffers::add(bool writes, const void* data, std::int64_t count, MPI_Datatype type,
                      std::int64_t first) {
  if (data == MPI_IN_PLACE || count <= 0 || type == MPI_DATATYPE_NULL) return *this;
  Pattern pattern = pattern_of(type);
  const std::int64_t extent = extent_of(type);
  pattern.repeat(count, extent);
  Region region{reinterpret_cast<std::uintptr_t>(data) + pattern.offset + first * extent};
  std::ranges::copy(pattern.axes, region.axes);
  accesses.push_back({region, writes, ""});
  exact = exact && pattern.exact;
  return *this;
}

Buffers& Buffers::add_parts(bool writes, const void* data, int parts, const int* counts,
                            const int* firsts, MPI_Datatype type) {
  for (int part = 0; data != MPI_IN_PLACE && part < parts; ++part)
    add(writes, data, counts[part], type, firsts[part]);
  return *this;
}

}  // namespace Seira::Impl::MpiCheck
