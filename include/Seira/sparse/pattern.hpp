// SPDX-License-Identifier: Apache-2.0
#pragma once

// A path of version 0.1. The names that it declared are now in the headers below.

#include <Seira/instance/instance.hpp>
#include <Seira/instance/pool.hpp>
#include <Seira/sparse/options.hpp>
