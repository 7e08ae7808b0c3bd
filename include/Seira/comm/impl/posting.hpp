// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/impl/queue.hpp>

#include <cstdint>
#include <memory>

namespace Seira::Impl {

/// A transfer, or an exchange with all its starts. src/comm/pending.hpp defines it.
class Pending;

/// What a `Request` stands for.
struct Posting {
  std::shared_ptr<Pending> pending;
  /// Which start of an exchange it is, counted from 1.
  std::uint64_t round = 0;
  /// For the checker: its end, and whether on a GPU a wait for it would order only the stream.
  std::shared_ptr<const Check::Point> end = {};
  bool orders_only_the_stream = false;
};

}  // namespace Seira::Impl
