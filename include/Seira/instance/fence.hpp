// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/error.hpp>

namespace Seira {

/// The global fence: waits until all work on every instance of every back end is complete, plain
/// Kokkos ones included, and throws the failures that no earlier wait has thrown.
void fence(const Label& label = "Seira::fence");

}  // namespace Seira
