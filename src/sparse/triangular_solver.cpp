// SPDX-License-Identifier: Apache-2.0

#include <Seira/sparse/triangular_solver.hpp>

namespace Seira::Impl {

bool overlap_partly(const void* first, std::int64_t first_stride_bytes, const void* second,
                    std::int64_t second_stride_bytes, std::int64_t size) {
  if (size <= 1) return false;
  const std::int64_t shift =
      reinterpret_cast<std::intptr_t>(second) - reinterpret_cast<std::intptr_t>(first);
  if (shift > (size - 1) * first_stride_bytes || -shift > (size - 1) * second_stride_bytes) {
    return false;
  }
  if (first_stride_bytes == 0) return true;
  if (first_stride_bytes == second_stride_bytes)
    return shift != 0 && shift % first_stride_bytes == 0;
  for (std::int64_t i = 0; i < size; ++i) {
    const std::int64_t at = shift + i * second_stride_bytes;
    const std::int64_t other = at / first_stride_bytes;
    if (at >= 0 && at % first_stride_bytes == 0 && other < size && other != i) return true;
  }
  return false;
}

}  // namespace Seira::Impl
