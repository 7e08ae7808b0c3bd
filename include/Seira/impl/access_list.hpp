// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>

namespace Seira::Impl {

/// What `reads` and `writes` declare. instance/impl/access.hpp defines it.
struct AccessList;

/// `first` may be null.
std::shared_ptr<const AccessList> joined(const AccessList* first, const AccessList& second);

}  // namespace Seira::Impl
