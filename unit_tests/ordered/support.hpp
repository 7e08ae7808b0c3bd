// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/parallel_for.hpp>
#include <Seira/ordered/mailbox.hpp>
#include <Seira/ordered/parallel_for.hpp>

#include "support/test.hpp"

namespace Seira::Test {

/// An instance on which several teams run at once, however few cores there are.
template <class Exec>
Instance<Exec> busy_instance(int threads = 4) {
  return make_instance<Exec>("ordered", {.threads = threads});
}

/// `wanted` threads on a GPU, and up to two on a CPU.
template <class Exec>
int team_of(int wanted) {
  if (on_gpu<Exec>) return wanted;
  return std::string(Exec::name()) == "Serial" ? 1 : std::min(wanted, 2);
}

/// Leaves the instance's epoch only so many serial numbers.
template <class Exec>
void end_epoch_in(const Instance<Exec>& instance, int blocks) {
  instance.submit("skip", [&](const Exec& /*exec*/) {
    Impl::Workspace::of(Impl::queue_of(instance), {"test", ""}).leave_serials(blocks);
  });
}

/// values(i) = values(i - 1) + 1, read by the team's last thread and written by its first.
template <class Exec>
struct Chain {
  Vector<Exec, int> values;

  KOKKOS_FUNCTION void operator()(const OrderedMember<Exec>& block) const {
    const std::int64_t i = block.index();
    if (i > 0 && !block.wait(i - 1)) return;
    int before = i > 0 ? values(i - 1) : 0;
    block.team_broadcast(before, block.team_size() - 1);
    if (block.thread_rank() == 0) values(i) = before + 1;
  }
};

template <class Exec>
void expect_right_chain(const Instance<Exec>& instance, const OrderedPolicy<Exec>& policy) {
  const Chain<Exec> chain{Vector<Exec, int>("chain", policy.blocks())};
  parallel_for(instance, "chain", policy, chain);
  instance.fence();
  EXPECT_TRUE(same(to_vector(chain.values), counting(policy.blocks(), 1)));
}

}  // namespace Seira::Test
