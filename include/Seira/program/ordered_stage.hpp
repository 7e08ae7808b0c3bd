// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/ordered/mailbox.hpp>
#include <Seira/ordered/policy.hpp>
#include <Seira/program/impl/ordered_stage.hpp>

#include <concepts>

namespace Seira {

/// The blocks of `parallel_for(instance, label, policy, body)` as a stage. They follow all that
/// comes before the stage, and may wait on earlier blocks of the same execution. In a loop, each
/// trip has flags and mailbox values of its own. A failure names the label.
///
/// The policy's team size and vector length are honoured. Where they cannot be within one kernel,
/// each stage of the program gets a kernel of its own.
template <class... Properties, std::copy_constructible Body>
[[nodiscard]] auto ordered_stage(const Label& label, const OrderedPolicy<Properties...>& policy,
                                 const Body& body) {
  return Impl::UnboundOrderedStage<OrderedPolicy<Properties...>, Body>{{}, label, {policy, body}};
}

}  // namespace Seira
