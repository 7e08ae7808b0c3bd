// SPDX-License-Identifier: Apache-2.0

#include <Seira/instance/fence.hpp>
#include <Seira/instance/impl/check_hooks.hpp>
#include <Seira/instance/impl/pool.hpp>

void Seira::fence(const Label& label) {
  using namespace Impl;
  const Call call{"fence", label};
  start(call);
  check_callable(nullptr, call);
  if (current_operation() != nullptr) {
    call.fail("a global fence is not allowed inside submit; fence the instance instead");
  }
  const CheckScope checked(checking ? Check::begin_wait(nullptr, nullptr, call) : nullptr);
  const Time begin = current_time();
  const QueueList queues = known_queues();
  Coverage covered = retired_coverage();
  for (const auto& queue : *queues) {
    const Operation operation(*queue, call, Operation::Kind::Observes);
    queue->refuse_capture(call);
    covered.append(queue->coverage());
  }
  covered.compact();
  Kokkos::fence(label.text());
  for (const auto& queue : *queues) queue->clock().completed(begin);
  destroy_released_elements();
  shed_spare_queues();
  keep_pools_to_their_caps();
  covered.throw_failures(current_time());
}
