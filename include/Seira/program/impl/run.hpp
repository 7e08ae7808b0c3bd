// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/program/impl/launches.hpp>

#include <utility>
#include <vector>

namespace Seira::Impl {

template <class Exec, class Root>
void run_program(const Instance<Exec>& instance, const Call& call, const Root& program,
                 int max_teams) {
  Queue& queue = queue_of(instance);
  (void)positive_size(call, "team limit", max_teams, 0);
  std::vector<UseOrder*> objects;
  program.impl_list_objects(objects);
  const OrderedUse use(queue, std::move(objects), call);
  const CheckScope checked(queue, call, [&](Uses& uses) { program.impl_describe(uses); });
  Binding<Exec> binding{instance};
  const auto root = program.impl_bind(binding);
  if (launch_fused(instance, call, root, max_teams, 0)) return;
  SeparateLaunches<Exec>(instance, call, max_teams).launch(root);
}

}  // namespace Seira::Impl
