// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/impl/registry.hpp>

#include <concepts>
#include <utility>

namespace Seira {

/// Calls `begin`, which starts a stream capture, and returns its result. Meanwhile Seira's other
/// threads ask no stream whether it is idle, since CUDA does not allow that while a capture begins.
/// So `begin` must not wait for one of those threads, or call Seira.
template <std::invocable Begin>
decltype(auto) begin_capture(Begin&& begin) {
  const Impl::PollingPause pause;
  return std::forward<Begin>(begin)();
}

}  // namespace Seira
