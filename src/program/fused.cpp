// SPDX-License-Identifier: Apache-2.0

#include <Seira/program/impl/fused.hpp>

#include <cstddef>
#include <cstdint>

namespace Seira::Impl {

CrewSetup set_up_crew(Workspace& workspace, const KernelPlan& plan, int loops, const Call& call) {
  const auto in_lines = [](std::size_t bytes) {
    return (bytes + sizeof(Control::Line) - 1) / sizeof(Control::Line) * sizeof(Control::Line);
  };
  const std::size_t progress = sizeof(CrewBoard);
  const std::size_t trips = progress + sizeof(Control::Line) * plan.teams;
  const std::size_t partials = trips + in_lines(sizeof(std::int64_t) * loops);
  const std::size_t half = in_lines(plan.footprint.partial_bytes * plan.teams);
  char* const memory = workspace.launch_memory(partials + 2 * half, call);
  return {reinterpret_cast<CrewBoard*>(memory),
          reinterpret_cast<std::int64_t*>(memory + trips),
          reinterpret_cast<Control::Line*>(memory + progress),
          memory + partials,
          half,
          plan.reserve,
          static_cast<std::uint64_t>(plan.footprint.tasks)};
}

}  // namespace Seira::Impl
