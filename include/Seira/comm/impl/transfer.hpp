// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/impl/queue.hpp>

namespace Seira::Impl {

/// src/comm/transfer.hpp defines it.
class Transfer;

}  // namespace Seira::Impl
