// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/label.hpp>

#include <stdexcept>

namespace Seira {

/// What every Seira call throws. The text names the call, the label and the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace Seira
