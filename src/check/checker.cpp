// SPDX-License-Identifier: Apache-2.0
#include "checker.hpp"

#include <cxxabi.h>
#include <Seira/backend/tool_events.hpp>
#include <charconv>
#include <cstdlib>
#include <iostream>

namespace Seira::Impl {
namespace Check {
namespace {

std::string setting(const char* name) {
  const char* const text = std::getenv(name);
  return text != nullptr ? text : "";
}

bool checks() { return !setting("SEIRA_CHECK").empty() && setting("SEIRA_CHECK") != "0"; }

void plain_fence(FenceScope scope, std::string_view label) {
  if (silence > 0) return;
  Checker& checker = Checker::get();
  const std::lock_guard lock(checker.mutex);
  for (const auto& track : checker.tracks) {
    if (!scope.covers(track->tools_id, track->asynchronous)) continue;
    track->clock.prune();
    if (track->clock.size() > 0)
      checker.trace.slice({checker.row_of(*track), checker.trace.now()}, "fence",
                          {"Kokkos::fence", std::string(label), ""});
    track->clock.complete();
  }
}

std::shared_ptr<Timeline> timeline_of(Track& track) {
  std::shared_ptr<Timeline> timeline = track.timeline.lock();
  if (!timeline) track.timeline = timeline = std::make_shared<Timeline>(Timeline{track.name});
  return timeline;
}

constexpr ToolListener listener{allocated, released, plain_fence};

/// Views that are made before Seira's first call must be known too.
bool listen_from_the_start() {
  if (!checks() && setting("SEIRA_TRACE").empty()) return false;
  listen_to_tools(listener);
  return true;
}

}  // namespace

thread_local int silence = 0;

Checker& Checker::get() {
  static auto* const checker = new Checker;
  return *checker;
}

Track* Checker::track_of(Queue& queue) {
  if (queue.internal()) return nullptr;
  return queue.track() ? queue.track().get() : &new_track(queue, "default");
}

Track& Checker::new_track(Queue& queue, std::string name) {
  // Of instances that are gone only a fence needs to know, so one track stands for all that it
  // cannot tell apart.
  std::map<std::uint32_t, Track*> gone;
  std::erase_if(tracks, [&](const std::shared_ptr<Track>& track) {
    if (track.use_count() > 1) return false;
    track->clock.prune();
    if (track->clock.size() == 0) return true;
    const auto [heir, first] = gone.try_emplace(track->tools_id, track.get());
    if (!first) heir->second->clock.join(track->clock);
    return !first;
  });
  queue.track() = tracks.emplace_back(std::make_shared<Track>());
  Track& track = *queue.track();
  track.name = std::move(name);
  track.tools_id = queue.stream().tools_id();
  track.asynchronous = queue.stream().asynchronous();
  return track;
}

int Checker::row_of(Track& track) {
  if (track.row == 0) track.row = trace.add_row(track.name);
  return track.row;
}

void Checker::report(const std::vector<Race>& races) {
  if (races.empty()) return;
  if (mode == Mode::Throw) throw Error(describe(races));
  std::cerr << reports.add(races);
}

void Checker::admit(std::vector<Record> records, const std::shared_ptr<Timeline>& timeline,
                    Clock& clock) {
  if (mode == Mode::Off) records.clear();
  std::erase_if(records, [](const Record& record) { return record.access.region.empty(); });
  std::vector<Race> races;
  for (Record& record : records) {
    record.timeline = timeline;
    ledger.learn_shape(record.access);
    ledger.find_races(record, clock, races);
  }
  report(races);
  if (!timeline) return;
  clock.prune();
  clock.tick(timeline);
  for (Record& record : records) {
    record.epoch = timeline->issued;
    ledger.keep(std::move(record), clock);
  }
}

void Checker::admit(std::vector<Record> records, Track& track) {
  admit(std::move(records), timeline_of(track), track.clock);
}

void Checker::verify_callbacks() {
  if (still_listening()) return;
  ledger.forget_allocations();
  if (std::exchange(m_displaced, true) || mode == Mode::Off) return;
  std::cerr
      << "Seira: Kokkos Tools callbacks were replaced after Seira's first call, so the checker "
         "no longer sees captured Views or plain Kokkos fences\n";
}

Site site_of(const Call& call) {
  const std::string_view file = call.label.file();
  // Such a label is a default of Seira's own, and knows nothing of the caller.
  const bool own = file.find("include/Seira/") != std::string_view::npos;
  return {call.name, call.label.text(),
          own ? "" : std::string(file) + ":" + std::to_string(call.label.line())};
}

std::vector<Record> exact_records(std::vector<Access> accesses, const Site& site) {
  std::vector<Record> records;
  records.reserve(accesses.size());
  for (Access& access : accesses) records.push_back({std::move(access), false, site});
  return records;
}

void start(const Call& call) {
  Checker& checker = Checker::get();
  const std::lock_guard lock(checker.mutex);
  const std::string check = setting("SEIRA_CHECK");
  if (checks() && check != "1" && check != "throw")
    call.fail("SEIRA_CHECK is \"" + check + "\", but must be 0, 1 or throw");
  checker.mode = !checks() ? Mode::Off : check == "throw" ? Mode::Throw : Mode::Report;
  if (const std::string bytes = setting("SEIRA_CHECK_BYTES"); !bytes.empty()) {
    const char* const end = bytes.data() + bytes.size();
    const auto [stop, error] = std::from_chars(bytes.data(), end, checker.most_bytes);
    if (error != std::errc() || stop != end || checker.most_bytes < 1)
      call.fail("SEIRA_CHECK_BYTES is \"" + bytes + "\", but must be a whole number above 0");
  }
  const std::string path = setting("SEIRA_TRACE");
  if (!path.empty() && !checker.trace.open(path))
    call.fail("cannot write the file of SEIRA_TRACE, \"" + path + '"');
  // A tool that Kokkos has loaded since has replaced the callbacks, and hidden some releases.
  if (!still_listening()) checker.ledger.forget_allocations();
  listen_to_tools(listener);
}

void finish() {
  Checker& checker = Checker::get();
  const std::lock_guard lock(checker.mutex);
  std::cerr << checker.reports.summary();
  checker.mode = Mode::Off;
  if (!checker.trace.close())
    std::cerr << "Seira: the file of SEIRA_TRACE could not be written in full\n";
}

void allocated(const void* data, std::size_t bytes, std::string_view label,
               std::string_view space) {
  if (bytes == 0) return;
  Checker& checker = Checker::get();
  const std::lock_guard lock(checker.mutex);
  checker.ledger.add(
      {reinterpret_cast<std::uintptr_t>(data), bytes, 0, std::string(label), std::string(space)});
}

void released(const void* data) {
  Checker& checker = Checker::get();
  const std::lock_guard lock(checker.mutex);
  checker.ledger.remove(reinterpret_cast<std::uintptr_t>(data));
}

void learn_shape(const Access& whole) {
  Checker& checker = Checker::get();
  const std::lock_guard lock(checker.mutex);
  checker.ledger.learn_shape(whole);
}

void promise_local(Queue& queue, const void* data, const Call& call) {
  Checker& checker = Checker::get();
  const std::lock_guard lock(checker.mutex);
  if (checker.mode == Mode::Off) return;
  std::vector<Race> races;
  Record promise;
  promise.site = site_of(call);
  promise.timeline = timeline_of(*checker.track_of(queue));
  checker.ledger.promise_local(reinterpret_cast<std::uintptr_t>(data), std::move(promise), races);
  checker.report(races);
}

std::string name_of(const std::type_info& type) {
  const std::unique_ptr<char, decltype(&std::free)> name(
      abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), &std::free);
  return name ? name.get() : type.name();
}

std::size_t retained() {
  Checker& checker = Checker::get();
  const std::lock_guard lock(checker.mutex);
  std::size_t count = checker.ledger.records();
  for (const auto& track : checker.tracks) count += 1 + track->clock.size();
  return count;
}

}  // namespace Check

bool checking = Check::listen_from_the_start();

}  // namespace Seira::Impl
