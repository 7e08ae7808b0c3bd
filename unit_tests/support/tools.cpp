// SPDX-License-Identifier: Apache-2.0
#include "support/tools.hpp"

#include <Seira/instance/impl/pool.hpp>
#include <mutex>

namespace Seira::Test {

namespace {

namespace Tools = Kokkos::Tools::Experimental;

std::mutex mutex;
ToolEvents events;

void note(std::vector<std::string>& list, const char* label) {
  const std::lock_guard lock(mutex);
  list.emplace_back(label);
}

void note_kernel(const char* label, std::uint32_t /*device*/, std::uint64_t* /*id*/) {
  note(events.kernels, label);
}

std::uint64_t pool_blocks() {
  using Impl::MemoryKind;
  std::uint64_t count = 0;
  for (const MemoryKind kind :
       {MemoryKind::Host, MemoryKind::Device, MemoryKind::Pinned, MemoryKind::Managed}) {
    count += Impl::pool_counts(Impl::place_of(kind, -1, {"observe", ""})).allocations;
  }
  return count;
}

class Callbacks {
 public:
  Callbacks() {
    Tools::set_begin_fence_callback([](const char* label, std::uint32_t device, std::uint64_t*) {
      const bool global = Tools::identifier_from_devid(device).instance_id == 0;
      note(global ? events.global_fences : events.local_fences, label);
    });
    Tools::set_allocate_data_callback(
        [](Kokkos::Tools::SpaceHandle, const char* label, const void*, std::uint64_t bytes) {
          // Kokkos reports an allocation of no bytes at each team launch on a GPU.
          if (bytes > 0) note(events.allocations, label);
        });
    Tools::set_deallocate_data_callback([](Kokkos::Tools::SpaceHandle, const char* label,
                                           const void*,
                                           std::uint64_t) { note(events.deallocations, label); });
    Tools::set_push_region_callback([](const char* label) {
      const std::lock_guard lock(mutex);
      if (events.open_regions++ == 0) events.outer_regions.emplace_back(label);
    });
    Tools::set_pop_region_callback([] {
      const std::lock_guard lock(mutex);
      --events.open_regions;
    });
    Tools::set_begin_parallel_for_callback(note_kernel);
    Tools::set_begin_parallel_reduce_callback(note_kernel);
    Tools::set_begin_parallel_scan_callback(note_kernel);
  }
  Callbacks(const Callbacks&) = delete;
  Callbacks& operator=(const Callbacks&) = delete;
  ~Callbacks() { Tools::set_callbacks(m_before); }

 private:
  Tools::EventSet m_before = Tools::get_callbacks();
};

}  // namespace

void ask_tools_for_no_fences() {
  Tools::set_request_tool_settings_callback([](std::uint32_t, Tools::ToolSettings* settings) {
    settings->requires_global_fencing = false;
  });
}

ToolEvents observe(const std::function<void()>& work) {
  const Callbacks callbacks;
  events = {};
  const std::uint64_t blocks = pool_blocks();
  work();
  events.pool_blocks = pool_blocks() - blocks;
  return events;
}

}  // namespace Seira::Test
