// SPDX-License-Identifier: Apache-2.0
#pragma once

// Who takes the branches and loops of a program that runs as separate kernels: the host, or a
// graph.

#include <Seira/backend/graph.hpp>
#include <Seira/instance/impl/pool.hpp>
#include <Seira/ordered/impl/failure.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

namespace Seira::Impl {

/// Where the kernel of a test leaves its result.
struct Verdict {
  std::int64_t* for_host = nullptr;
  Condition yes = {};
  Condition no = {};

  /// After a failure neither way is taken.
  KOKKOS_FORCEINLINE_FUNCTION void give(bool ok, bool holds) const {
    if (for_host != nullptr) *for_host = ok && holds ? 1 : 0;
    yes.set(ok && holds);
    no.set(ok && !holds);
  }
};

/// The walk of a program calls these, and they call back into it for the parts within.
class Steering {
 public:
  using Body = std::function<void()>;
  /// Adds the kernel of a test. In a loop, `first` tells the one before the first trip.
  using Test = std::function<void(const Verdict& verdict, bool first)>;
  /// Makes the test of a loop of that many trips.
  using Counter = std::function<Test(int trips)>;

  Steering() = default;
  Steering(const Steering&) = delete;
  Steering& operator=(const Steering&) = delete;
  virtual ~Steering() = default;

  /// `memory` is what the kernel alone uses, and `stage` may be null.
  virtual void add(const KernelCall& call, PooledMemory memory, const ShortText* stage) = 0;
  /// Foreign work, for which it calls one of the two.
  virtual void add_foreign(const Body& submit, const std::function<Fragment()>& capture) = 0;
  /// `otherwise` may be empty.
  virtual void branch(const Test& test, const Body& then, const Body& otherwise) = 0;
  virtual void loop(const Test& test, const Body& body) = 0;
  virtual void repeat(int trips, const Counter& counter, const Body& body) = 0;
};

using LaunchNow = std::function<void(const KernelCall& call, const ShortText* stage)>;

/// Walks each part once and launches nothing.
std::unique_ptr<Steering> rehearsal();
/// Unless it `may_wait`, the program has no tests.
std::unique_ptr<Steering> steering_by_host(Queue& queue, const Call& call, bool may_wait,
                                           LaunchNow launch);
/// It keeps the memory of the kernels that it adds to the graph.
std::unique_ptr<Steering> steering_by_graph(Graph& graph);

}  // namespace Seira::Impl
