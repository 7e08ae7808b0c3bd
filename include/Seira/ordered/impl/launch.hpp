// SPDX-License-Identifier: Apache-2.0
#pragma once

// Ordered work as a value, and its execution by a launch.

#include <Seira/ordered/impl/geometry.hpp>
#include <Seira/ordered/impl/kernel.hpp>
#include <Seira/ordered/impl/workspace.hpp>

#include <algorithm>
#include <cstdint>
#include <type_traits>

namespace Seira::Impl {

/// A piece of ordered work. Its body holds its mailboxes. A launch or a program can execute it, any
/// number of times.
template <class Policy, class Body>
struct OrderedWork {
  Policy policy;
  Body body;
};

template <class Policy, class Body>
OrderedWork(Policy, Body) -> OrderedWork<Policy, Body>;

template <class Exec, class Policy, class Body>
constexpr void require_ordered_work() {
  static_assert(std::is_same_v<typename Policy::execution_space, Exec>,
                "Seira: the policy's execution space is not the instance's");
  static_assert(CallableWithTag<Body, typename Policy::work_tag, OrderedMember<Exec>>,
                "Seira: an ordered body is a const callable that takes the policy's work tag, if "
                "any, and a const Seira::OrderedMember<Exec>&");
}

/// On a host the launch is over when it returns, so the call itself throws its failure.
inline void throw_host_failure(Queue& queue, const FirstException& exception) {
  try {
    queue.coverage().throw_failures(current_time());
  } catch (const Error&) {
    exception.rethrow();
    throw;
  }
}

/// Launches a kernel that has its job and its `describe`, within an `Operation` that the caller
/// holds. Kernels that are given the same `launch` fail as one: after a failure the rest do
/// nothing. 0 takes a new number.
template <class Exec, class Policy, class Job>
  requires(!needs_upload<Exec, Job>)
void launch_kernel(const Instance<Exec>& instance, const Call& call, const Policy& policy,
                   PersistentKernel<Exec, Job>& kernel, Word launch) {
  using Teams = TeamBackend<Exec>;
  Queue& queue = queue_of(instance);
  const Exec& exec = InstanceAccess::exec(instance);
  Workspace& workspace = Workspace::of(queue, call);
  const auto mailboxes = workspace.mailboxes()->table(queue, call);
  FirstException exception;

  run_kernel(exec, true, call, [&] {
    const Geometry geometry = geometry_of(exec, queue.stream().device(), policy, kernel, call);
    const auto teams = static_cast<int>(std::min<std::int64_t>(
        policy.blocks(), std::min(geometry.resident_teams, policy.max_teams())));
    kernel.scratch = geometry.scratch;
    kernel.resident_teams = geometry.resident_teams;
    if (Teams::own_level_one) {
      kernel.scratch.level_one =
          workspace.level_one_scratch(geometry.scratch.bytes[1] * teams, call);
    }
    Protocol& protocol = kernel.protocol = workspace.protocol();
    protocol.mailboxes = mailboxes->for_kernels();
    protocol.mailbox_count = static_cast<int>(mailboxes->spans.size());
    protocol.launch = launch != 0 ? launch : queue.count_launch();
    protocol.blocks = policy.blocks();
    protocol.timeout_ns = policy.timeout().count();
    protocol.teams = teams;
    protocol.mailbox_only = policy.mailbox_only();
    protocol.release = protocol.release_for(policy, teams);
    kernel.context = Teams::context(exec);
    kernel.mailbox_key = policy.blocks() <= Protocol::last_serial ? queue.id() : ~std::uint64_t{0};
    kernel.board = workspace.board();
    kernel.exception = &exception;
    kernel.label = ShortText::from(call.label.text());

    Kokkos::parallel_for(
        call.label.text(),
        hardware_policy<typename Policy::launch_bounds>(exec, teams, geometry.team_size,
                                                        geometry.vector_length, kernel.scratch),
        kernel);
  });
  if constexpr (!is_gpu<Exec>) {
    if (kernel.protocol.has_failed()) throw_host_failure(queue, exception);
  }
}

template <class Exec, class Policy, class Job>
  requires needs_upload<Exec, Job>
void launch_kernel(const Instance<Exec>& instance, const Call& call, const Policy& policy,
                   PersistentKernel<Exec, Job>& kernel, Word launch) {
  auto small = as_launched(kernel);
  small.job.on_device = static_cast<const Job*>(
      Workspace::of(queue_of(instance), call).upload(&kernel.job, sizeof(Job), call));
  launch_kernel(instance, call, policy, small, launch);
}

/// Executes ordered work as a launch of its own, within an `Operation` that the caller holds.
template <class Exec, class Policy, class Body>
void launch_blocks(const Instance<Exec>& instance, const Call& call, const Policy& policy,
                   const Body& body, Word launch = 0) {
  if (policy.blocks() == 0) return;
  PersistentKernel<Exec, BlocksJob<Policy, Body>> kernel{{body}};
  kernel.describe = describe_launch_failure;
  launch_kernel(instance, call, policy, kernel, launch);
}

/// The same as one operation, for work whose accesses the checker has been told of.
template <class Exec, class Policy, class Body>
void execute_by_launch(const Instance<Exec>& instance, const Label& label,
                       const OrderedWork<Policy, Body>& work) {
  const Call call{"parallel_for", label};
  const Operation operation(queue_of(instance), call);
  launch_blocks(instance, call, work.policy, work.body);
}

}  // namespace Seira::Impl
