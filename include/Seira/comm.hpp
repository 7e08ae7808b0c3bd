// SPDX-License-Identifier: Apache-2.0
#pragma once

// Communication ordered on an instance. Link `Seira::comm`.

#include <Seira/comm/communicator.hpp>
#include <Seira/comm/exchange.hpp>
