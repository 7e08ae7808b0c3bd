// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <filesystem>

namespace Seira::Impl {

/// The bytes that the process can still touch: Linux's available memory and free swap, within the
/// limits of its control groups, which batch systems and containers set. Where the files under
/// `root` say nothing, there is no limit.
std::size_t available_host_memory(const std::filesystem::path& root = "/");

}  // namespace Seira::Impl
