// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <filesystem>

namespace Seira::Test {

/// The folder of outside data, or empty if none was given.
std::filesystem::path data_folder();

}  // namespace Seira::Test
