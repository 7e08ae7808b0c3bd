// SPDX-License-Identifier: Apache-2.0

#include <Seira/program/impl/fused.hpp>

#include <cstddef>
#include <cstdint>

namespace Seira::Impl {

namespace {

/// Where the parts of a crew's memory begin.
struct CrewOffsets {
  CrewOffsets(const KernelPlan& plan, int loops)
      : trips(progress + sizeof(Control::Line) * plan.teams),
        partials(trips + in_lines(sizeof(std::int64_t) * loops)),
        half(in_lines(plan.footprint.partial_bytes * plan.teams)) {}

  static std::size_t in_lines(std::size_t bytes) {
    return (bytes + sizeof(Control::Line) - 1) / sizeof(Control::Line) * sizeof(Control::Line);
  }

  std::size_t progress = sizeof(CrewBoard);
  std::size_t trips;
  std::size_t partials;
  /// The size of half of the partial results.
  std::size_t half;
};

}  // namespace

std::size_t crew_bytes(const KernelPlan& plan, int loops) {
  const CrewOffsets offsets(plan, loops);
  return offsets.partials + 2 * offsets.half;
}

CrewSetup set_up_crew(char* memory, const KernelPlan& plan, int loops) {
  const auto [progress, trips, partials, half] = CrewOffsets(plan, loops);
  return {reinterpret_cast<CrewBoard*>(memory),
          reinterpret_cast<std::int64_t*>(memory + trips),
          reinterpret_cast<Control::Line*>(memory + progress),
          memory + partials,
          half,
          plan.reserve,
          static_cast<std::uint64_t>(plan.footprint.tasks)};
}

}  // namespace Seira::Impl
