// SPDX-License-Identifier: Apache-2.0

#include <Seira/impl/call.hpp>

namespace Seira::Impl {

std::string Call::describe(std::string_view cause) const {
  std::string text = std::string("Seira::") + name;
  if (!label.text().empty() && label.text() != text) text += " \"" + label.text() + '"';
  text += ": ";
  text += cause;
  return text;
}

void Call::fail(std::string_view cause) const { throw Error(describe(cause)); }

}  // namespace Seira::Impl
