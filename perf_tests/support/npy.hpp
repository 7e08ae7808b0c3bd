// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace Seira::Perf {

/// The values of a NumPy file of finite little-endian float32 or float64, in C order. Throws
/// `InputError`, before it allocates, unless the array has these extents.
std::vector<float> read_npy(const std::string& path, const std::vector<std::int64_t>& extents);

}  // namespace Seira::Perf
