// SPDX-License-Identifier: Apache-2.0
#pragma once

// What Kokkos tells its tools of plain Views and fences.

#include <Seira/backend/stream.hpp>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace Seira::Impl {

/// The instances that a plain Kokkos fence covers, as far as its event tells.
struct FenceScope {
  std::uint32_t id;

  [[nodiscard]] bool covers(std::uint32_t tools_id, bool asynchronous) const;
};

struct ToolListener {
  void (*allocated)(const void* data, std::size_t bytes, std::string_view label,
                    std::string_view space);
  void (*released)(const void* data);
  void (*fenced)(FenceScope scope, std::string_view label);
};

/// Puts the listener in front of the callbacks that Kokkos has now, unless it is there already.
void listen_to_tools(const ToolListener& listener);

/// False once other callbacks have replaced the listener.
bool still_listening();

}  // namespace Seira::Impl
