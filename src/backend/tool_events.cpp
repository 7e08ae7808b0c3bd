// SPDX-License-Identifier: Apache-2.0
#include <Seira/backend/tool_events.hpp>

namespace Seira::Impl {
namespace {

namespace Tools = Kokkos::Tools::Experimental;

constinit ToolListener tool_listener{};
constinit Tools::EventSet other_tool{};

/// Kokkos reports the address of a View's header, and the size of its data.
const void* data_after(const void* header) {
  return static_cast<const char*>(header) + sizeof(Kokkos::Impl::SharedAllocationHeader);
}

void on_allocate(Kokkos::Tools::SpaceHandle space, const char* label, const void* header,
                 std::uint64_t bytes) {
  // A memory space's bare allocation has no label, and no header either.
  if (header != nullptr && std::string_view(label) != "[unlabeled]")
    tool_listener.allocated(data_after(header), bytes, label, space.name);
  if (other_tool.allocate_data != nullptr) other_tool.allocate_data(space, label, header, bytes);
}

void on_deallocate(Kokkos::Tools::SpaceHandle space, const char* label, const void* header,
                   std::uint64_t bytes) {
  if (header != nullptr) tool_listener.released(data_after(header));
  if (other_tool.deallocate_data != nullptr)
    other_tool.deallocate_data(space, label, header, bytes);
}

void on_fence(const char* label, std::uint32_t id, std::uint64_t* handle) {
  // A fence that is there only for a tool's sake would hide every race.
  if (!std::string_view(label).starts_with("Kokkos::Tools::")) tool_listener.fenced({id}, label);
  if (other_tool.begin_fence != nullptr) other_tool.begin_fence(label, id, handle);
}

}  // namespace

bool FenceScope::covers(std::uint32_t tools_id, bool asynchronous) const {
  const auto fence = Tools::identifier_from_devid(id);
  const auto instance = Tools::identifier_from_devid(tools_id);
  // Instance 0 is a global fence, and all host instances report the same number.
  return fence.type == instance.type &&
         (fence.instance_id == 0 || !asynchronous || fence.instance_id == instance.instance_id);
}

void listen_to_tools(const ToolListener& listener) {
  tool_listener = listener;
  const Tools::EventSet now = Tools::get_callbacks();
  if (now.allocate_data != on_allocate) other_tool.allocate_data = now.allocate_data;
  if (now.deallocate_data != on_deallocate) other_tool.deallocate_data = now.deallocate_data;
  if (now.begin_fence != on_fence) other_tool.begin_fence = now.begin_fence;
  Tools::set_allocate_data_callback(on_allocate);
  Tools::set_deallocate_data_callback(on_deallocate);
  Tools::set_begin_fence_callback(on_fence);
}

bool still_listening() {
  const Tools::EventSet now = Tools::get_callbacks();
  return now.deallocate_data == on_deallocate && now.begin_fence == on_fence;
}

}  // namespace Seira::Impl
