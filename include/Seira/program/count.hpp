// SPDX-License-Identifier: Apache-2.0
#pragma once

// A path of version 0.1. The names that it declared are now in the headers below.

#include <Seira/ordered/member.hpp>
#include <Seira/program/concepts.hpp>
