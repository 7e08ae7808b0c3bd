// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace Seira::Test {

/// What Kokkos Tools were told, by label.
struct ToolEvents {
  /// One global fence appears once for each enabled back end.
  std::vector<std::string> global_fences;
  std::vector<std::string> local_fences;
  std::vector<std::string> allocations;
  /// Blocks that Seira's pools handed out, even if they came back at once. Tools see only Views.
  std::uint64_t pool_blocks = 0;
  std::vector<std::string> deallocations;
  std::vector<std::string> kernels;
  /// Those that were opened inside no other.
  std::vector<std::string> outer_regions;
  int open_regions = 0;
};

/// Call before Kokkos's initialize; otherwise a kernel callback makes Kokkos fence each launch.
void ask_tools_for_no_fences();

/// Runs `work` with Kokkos Tools callbacks that add no fences.
ToolEvents observe(const std::function<void()>& work);

}  // namespace Seira::Test
