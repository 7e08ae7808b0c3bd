// SPDX-License-Identifier: Apache-2.0
#pragma once

// Kokkos has no public way to give a View other memory, to learn that an instance is destroyed, or
// to make a team member. So this folder and src/backend use parts that any release may change.

#include <Kokkos_Core.hpp>

#if KOKKOS_VERSION < 40500 || KOKKOS_VERSION >= 60000
#error "Seira uses private parts of Kokkos, and knows only those of Kokkos 4.5 to 5.x"
#endif

/// Whether this Kokkos is no newer than those that Seira's tests have run on.
#define SEIRA_IMPL_KNOWN_KOKKOS (KOKKOS_VERSION < 50300)
