// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/instance.hpp>
#include <Seira/instance/parallel_for.hpp>
#include <Seira/instance/pool.hpp>
#include <Seira/ordered/mailbox.hpp>
#include <Seira/ordered/parallel_for.hpp>
#include <Seira/sparse/triangular_solver.hpp>
