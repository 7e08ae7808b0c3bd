// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/pool.hpp>
#include <Seira/ordered/impl/launch.hpp>
#include <Seira/ordered/mailbox.hpp>
#include <Seira/ordered/policy.hpp>

#include <concepts>

namespace Seira {

/// Runs `body(block)` for every block of the policy as one launch, after the work already on the
/// instance. The host waits only for a host instance. If the launch fails, the first host wait
/// that covers it throws; on a host instance, that is this call.
template <ExecutionSpace Exec, class... Properties, std::copy_constructible Body>
void parallel_for(const Instance<Exec>& instance, const Label& label,
                  const OrderedPolicy<Properties...>& policy, const Body& body) {
  Impl::require_ordered_work<Exec, OrderedPolicy<Properties...>, Body>();
  const Impl::Call call{"parallel_for", label};
  Impl::Queue& queue = Impl::queue_of(instance);
  const Impl::Operation operation(queue, call);
  if (policy.blocks() == 0) return;
  const Impl::CallScope scope(queue, call, [&](Impl::Uses& uses) { uses.search(body); });
  Impl::launch_blocks(instance, call, policy, body);
}

}  // namespace Seira
