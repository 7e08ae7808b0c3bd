// SPDX-License-Identifier: Apache-2.0
#pragma once

// Other tests have the solvers for CPUs, which take long to compile.

#include_next <Seira/backend/team.hpp>

#undef SEIRA_IMPL_FOR_CPUS
#define SEIRA_IMPL_FOR_CPUS(...)
