// SPDX-License-Identifier: Apache-2.0
#include <Seira/sparse/impl/strip_plan.hpp>

#include "passes.hpp"
#include "strip_maker.hpp"

namespace Seira::Impl {

template <class Exec>
StripPlan plan_strips(const Instance<Exec>& instance, const TriangleView& pattern,
                      const Call& call) {
  const Passes<Exec> on{instance, call};
  const int threads = concurrency_of(InstanceAccess::exec(instance));
  const auto level_of = on.template array<std::int32_t>(pattern.rows);
  const StripSizes sizes = size_strips(pattern, threads, level_of.data());
  const auto count = static_cast<std::int32_t>(sizes.starts.size() - 1);
  StripPlan plan;
  plan.strips.resize(count);
  plan.alone = sizes.alone;
  plan.horizon = sizes.alone ? 0 : 2 * threads;
  plan.levels = sizes.levels;

  const auto band_of = on.template array<BandWait>(pattern.rows);
  const StripMaker::Shared shared{pattern,         &plan,           sizes.starts.data(),
                                  sizes.band_work, level_of.data(), band_of.data()};
  std::vector<StripMaker> makers(count);
  on.each_on_host("Seira::sparse::sort_strips", count,
                  [&](std::int32_t index) { makers[index].sort(shared, index); });
  std::int64_t segments = 0;
  for (std::int32_t index = 0; index < count; ++index) {
    Strip& strip = plan.strips[index];
    strip.first_entry = sizes.starts[index].entry;
    strip.first_segment = std::exchange(segments, segments + makers[index].segments());
    strip.first_band = plan.bands;
    plan.bands += static_cast<std::int32_t>(strip.bands.size());
  }
  plan.segments = on.template array<Segment>(segments);
  plan.lengths = on.template array<std::int32_t>(segments);
  plan.targets = on.template array<std::int32_t>(segments);
  plan.columns = on.template array<std::int32_t>(sizes.starts.back().entry);
  on.each_on_host("Seira::sparse::write_strips", count,
                  [&](std::int32_t index) { makers[index].write(shared, index); });
  return plan;
}

#define SEIRA_IMPL_PLAN_STRIPS(Exec) \
  template StripPlan plan_strips(const Instance<Exec>&, const TriangleView&, const Call&);
SEIRA_IMPL_FOR_CPUS(SEIRA_IMPL_PLAN_STRIPS)

}  // namespace Seira::Impl
