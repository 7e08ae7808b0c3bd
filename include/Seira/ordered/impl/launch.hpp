// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/ordered/impl/driver.hpp>
#include <Seira/ordered/impl/geometry.hpp>
#include <Seira/ordered/impl/workspace.hpp>

namespace Seira::Impl {

/// On a host the launch is over when it returns, so the call itself throws its failure.
inline void throw_host_failure(Queue& queue, const FirstException& exception) {
  try {
    queue.coverage().throw_failures(current_time());
  } catch (const Error&) {
    exception.rethrow();
    throw;
  }
}

}  // namespace Seira::Impl
