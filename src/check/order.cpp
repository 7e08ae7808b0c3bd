// SPDX-License-Identifier: Apache-2.0
// What orders operations: events, transfers and the host.
#include <Seira/instance/impl/registry.hpp>

#include "checker.hpp"

namespace Seira::Impl::Check {

void name_queue(Queue& queue, const Label& label, bool fresh) {
  Checker& checker = Checker::get();
  const std::lock_guard lock(checker.mutex);
  Track* track = checker.track_of(queue);
  if (track == nullptr) return;
  if (fresh && track->named) track = &checker.new_track(queue, "");
  if (!std::exchange(track->named, true)) track->name = label.text();
}

std::shared_ptr<const Point> mark(Queue& queue, const Call* call) {
  Checker& checker = Checker::get();
  const std::lock_guard lock(checker.mutex);
  Track* const track = checker.track_of(queue);
  if (track == nullptr) return nullptr;
  Point point{track->clock, {}};
  if (call != nullptr && silence == 0) {
    point.spot = {checker.row_of(*track), checker.trace.now()};
    checker.trace.slice(point.spot, "event", site_of(*call));
  }
  return std::make_shared<const Point>(std::move(point));
}

void follow(Queue& queue, const std::shared_ptr<const Point>& point, const Call* call) {
  Checker& checker = Checker::get();
  const std::lock_guard lock(checker.mutex);
  Track* const track = checker.track_of(queue);
  if (track == nullptr || !point) return;
  track->clock.join(point->clock);
  if (call == nullptr || point->spot.row == 0) return;
  const Trace::Spot here{checker.row_of(*track), checker.trace.now()};
  checker.trace.slice(here, "event", site_of(*call));
  checker.trace.arrow(point->spot, here);
}

std::shared_ptr<const Point> transfer(Queue& queue, const Call& call, std::vector<Access> accesses,
                                      bool data_ready,
                                      std::span<const std::shared_ptr<const Point>> after) {
  Checker& checker = Checker::get();
  const std::lock_guard lock(checker.mutex);
  checker.verify_callbacks();
  Track& track = *checker.track_of(queue);
  Point end{data_ready ? Clock() : track.clock, {checker.row_of(track), checker.trace.now()}};
  for (const auto& point : after) {
    if (!point) continue;
    end.clock.join(point->clock);
    checker.trace.arrow(point->spot, end.spot);
  }
  const Site site = site_of(call);
  checker.admit(exact_records(std::move(accesses), site),
                std::make_shared<Timeline>(Timeline{track.name, Timeline::Transfer}), end.clock);
  checker.trace.slice(end.spot, "transfer", site);
  return std::make_shared<const Point>(std::move(end));
}

void reached(const std::shared_ptr<const Point>& point) {
  if (!point || silence > 0) return;
  const std::lock_guard lock(Checker::get().mutex);
  point->clock.complete();
}

}  // namespace Seira::Impl::Check
