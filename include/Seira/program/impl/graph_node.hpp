// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/backend/kokkos_graph.hpp>
#include <Seira/instance/impl/recording.hpp>
#include <Seira/program/impl/run.hpp>

#include <exception>
#include <memory>

namespace Seira::Impl {

/// Lives as long as a node. Kokkos never destroys the graph that it has captured a node into, so
/// the runtime cannot tell when the node's memory is free.
template <class Root>
struct NodeState {
  // NOLINTNEXTLINE(modernize-pass-by-value): a program need not be movable
  explicit NodeState(const Root& its_program) : program(its_program) {}
  NodeState(const NodeState&) = delete;
  NodeState& operator=(const NodeState&) = delete;
  ~NodeState() {
    if (recording) recording->end();
  }

  Root program;
  std::shared_ptr<Recording> recording;
  /// From `Workspace::graph_node`, if it has the instance itself.
  std::shared_ptr<int> claim;
};

template <class Node, class Exec, class Root>
auto captured_node(const Node& before, const Instance<Exec>& given, const Call& call,
                   const Root& program, RunOptions options) {
  const Operation whole(queue_of(given), call);
  const RunPlan plan = run_program(given, call, program, options, false);
  if (plan.as_graph || plan.mode == RunMode::HostDriven) {
    if (options.mode != RunMode::Automatic)
      call.fail("a Kokkos::Graph holds a program with branches or loops only as one kernel");
    options.mode = RunMode::Fused;
    (void)run_program(given, call, program, options, false);
  }
  const auto state = std::make_shared<NodeState<Root>>(program);
  // Nodes may run side by side, so no two can have one instance's counters and scratch.
  std::weak_ptr<int>& claim = Workspace::of(queue_of(given), call).graph_node();
  if (claim.expired()) claim = state->claim = std::make_shared<int>();
  const Instance<Exec> instance =
      state->claim ? given : instance_for_capture<Exec>(queue_of(given), call);
  // An exception would leave Kokkos's capture open.
  std::exception_ptr failure;
  const auto work = [&, state](const Exec& /*exec*/) {
    try {
      const Operation operation(queue_of(instance), call);
      state->recording = queue_of(instance).recording();
      (void)run_program(instance, call, state->program, options, true);
    } catch (...) {
      failure = std::current_exception();
    }
  };
  auto node = instance.submit(call.label, [&](const Exec& exec) {
    const PollingPause pause;
    auto added = then_capture(before, exec, work);
    if (instance != given) queue_of(given).coverage().add(queue_of(instance).coverage());
    return added;
  });
  if (failure) std::rethrow_exception(failure);
  return node;
}

}  // namespace Seira::Impl
