// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/pool.hpp>
#include <Seira/ordered/impl/launch.hpp>
#include <Seira/ordered/mailbox.hpp>
#include <Seira/ordered/policy.hpp>

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace Seira {

/// Runs `body(block)` for every block of the policy as one launch, after the work already on the
/// instance. The host waits only for a host instance. If the launch fails, the first host wait
/// that covers it throws; on a host instance, that is this call.
template <ExecutionSpace Exec, class... Properties, std::copy_constructible Body>
void parallel_for(const Instance<Exec>& instance, const Label& label,
                  const OrderedPolicy<Properties...>& policy, const Body& body) {
  using Policy = OrderedPolicy<Properties...>;
  using Teams = Impl::TeamBackend<Exec>;
  static_assert(std::is_same_v<typename Policy::execution_space, Exec>,
                "Seira: the policy's execution space is not the instance's");
  static_assert(Impl::CallableWithTag<Body, typename Policy::work_tag, OrderedMember<Exec>>,
                "Seira: an ordered body is a const callable that takes the policy's work tag, if "
                "any, and a const Seira::OrderedMember<Exec>&");

  const Impl::Call call{"parallel_for", label};
  Impl::Queue& queue = Impl::queue_of(instance);
  const Impl::Operation operation(queue, call);
  if (policy.blocks() == 0) return;
  const Impl::CheckScope checked(queue, call, [&](Impl::Uses& uses) { uses.search(body); });
  const Exec& exec = Impl::InstanceAccess::exec(instance);
  Impl::Workspace& workspace = Impl::Workspace::of(queue, call);
  Impl::FirstException exception;

  Impl::OrderedDriver<Exec, typename Policy::work_tag, Body> driver{body};
  Impl::run_kernel(exec, true, call, [&] {
    const Impl::Geometry geometry =
        Impl::geometry_of(exec, queue.stream().device(), policy, driver, call);
    const auto teams = static_cast<int>(std::min<std::int64_t>(
        policy.blocks(), std::min(geometry.resident_teams, policy.max_teams())));
    driver.scratch = geometry.scratch;
    driver.resident_teams = geometry.resident_teams;
    if (Teams::own_level_one) {
      driver.scratch.level_one =
          workspace.level_one_scratch(geometry.scratch.bytes[1] * teams, call);
    }
    driver.protocol = workspace.begin(policy.blocks(), policy.timeout().count());
    driver.protocol.mailbox_only = policy.mailbox_only();
    driver.context = Teams::context(exec);
    const bool tags_suffice = std::cmp_less_equal(policy.blocks(), Impl::Workspace::last_serial);
    driver.mailbox_key = tags_suffice ? queue.id() : ~std::uint64_t{0};
    driver.board = workspace.board();
    driver.exception = &exception;
    driver.label = Impl::ShortText::from(label.text());

    Kokkos::parallel_for(
        label.text(),
        Impl::hardware_policy<typename Policy::launch_bounds>(
            exec, teams, geometry.team_size, geometry.vector_length, driver.scratch),
        driver);
    workspace.launched(driver.protocol);
  });
  if constexpr (!Impl::Backend<Exec>::asynchronous) {
    if (driver.protocol.control->failed.word == driver.protocol.launch) {
      Impl::throw_host_failure(queue, exception);
    }
  }
}

}  // namespace Seira
