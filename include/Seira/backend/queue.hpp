// SPDX-License-Identifier: Apache-2.0
#pragma once

// Selects `Backend<Exec>` for every execution space.

#include <Seira/backend/generic/queue.hpp>
#include <Seira/backend/gpu/queue.hpp>
#include <Seira/backend/openmp/queue.hpp>
#include <Seira/backend/serial/queue.hpp>
#include <Seira/backend/threads/queue.hpp>
#include <Seira/concepts.hpp>
