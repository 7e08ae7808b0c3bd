// SPDX-License-Identifier: Apache-2.0
#pragma once

// Keeps a program from losing its results, or a user's file.

#include <string>
#include <string_view>

namespace Seira::Perf {

/// Throws `InputError` if a file cannot be written, or if it holds something that does not begin
/// with `start`. That is most likely an input whose option lacks its value. The file stays whole.
void require_replaceable(const std::string& path, std::string_view start, std::string_view kind);

/// `status`, once standard output is written. Throws `InputError` if that has failed.
int after_output(int status);

}  // namespace Seira::Perf
