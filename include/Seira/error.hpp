// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/label.hpp>

#include <stdexcept>
#include <string>
#include <string_view>

namespace Seira {

/// What every Seira call throws. The text names the call, the label and the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace Impl {

/// A public call as error messages name it. It refers to its label, so it must not outlive it.
struct Call {
  const char* name;
  const Label& label;

  [[nodiscard]] std::string describe(std::string_view cause) const;
  [[noreturn]] void fail(std::string_view cause) const;
};

}  // namespace Impl
}  // namespace Seira
