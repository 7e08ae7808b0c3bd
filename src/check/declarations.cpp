// SPDX-License-Identifier: Apache-2.0

#include <Seira/instance/access.hpp>

namespace Seira {

Accesses nothing_else() {
  if (!Impl::checking) return {};
  return {std::make_shared<const Impl::AccessList>(Impl::AccessList{{}, true})};
}

std::shared_ptr<const Impl::AccessList> Impl::joined(const AccessList* first,
                                                     const AccessList& second) {
  AccessList both = first != nullptr ? *first : AccessList();
  both.items.insert(both.items.end(), second.items.begin(), second.items.end());
  both.complete = both.complete || second.complete;
  return std::make_shared<const AccessList>(std::move(both));
}

}  // namespace Seira
