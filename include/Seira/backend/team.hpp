// SPDX-License-Identifier: Apache-2.0
#pragma once

// Selects `TeamBackend<Exec>` for every execution space.

#include <Seira/backend/gpu/team.hpp>
#include <Seira/backend/host/team.hpp>
