// SPDX-License-Identifier: Apache-2.0
// A Kokkos Tools library. Its kernel callback makes Kokkos fence before every launch.
#include <cstdint>
#include <cstdio>

namespace {
int allocations = 0;
int fences = 0;
int kernels = 0;
}  // namespace

extern "C" {

struct SpaceHandle {
  char name[64];
};

void kokkosp_allocate_data(SpaceHandle /*space*/, const char* label, const void* /*data*/,
                           std::uint64_t /*bytes*/) {
  allocations += label[0] == 'l' && label[1] == 'a' ? 1 : 0;
}
void kokkosp_begin_fence(const char* label, std::uint32_t /*device*/, std::uint64_t* /*id*/) {
  fences += label[0] == 'd' && label[1] == 'o' ? 1 : 0;
}
void kokkosp_begin_parallel_for(const char* label, std::uint32_t /*device*/,
                                std::uint64_t* /*id*/) {
  kernels += label[0] == 'a' && label[1] == 'd' ? 1 : 0;
}
void kokkosp_finalize_library() {
  std::printf("the tool saw %d late, %d done, %d add\n", allocations, fences, kernels);
}
}
