// SPDX-License-Identifier: Apache-2.0
#pragma once

namespace Seira::Impl {

/// What `reads` and `writes` declare. instance/impl/access.hpp defines it.
struct AccessList;

}  // namespace Seira::Impl
