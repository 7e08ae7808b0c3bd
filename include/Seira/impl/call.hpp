// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/error.hpp>

#include <string>
#include <string_view>

namespace Seira::Impl {

/// A public call as error messages name it. It refers to its label, so it must not outlive it.
struct Call {
  const char* name;
  const Label& label;

  [[nodiscard]] std::string describe(std::string_view cause) const;
  [[noreturn]] void fail(std::string_view cause) const;
};

}  // namespace Seira::Impl
