// SPDX-License-Identifier: Apache-2.0

#include "reports.hpp"

#include <algorithm>
#include <vector>

namespace Seira::Impl::Check {
namespace {

constexpr std::size_t most_groups = 1000;
/// Of one group in the summary.
constexpr std::size_t most_views = 8;

std::string quoted_name(const std::string& text) { return '"' + text + '"'; }

std::string name_of_call(const Site& site) {
  return site.label.empty() ? site.call : site.call + " " + quoted_name(site.label);
}

bool on_host(const Record& record) {
  return !record.timeline || record.timeline->kind == Timeline::PlainMpi;
}

std::string tell(const Record& record) {
  const Access& access = record.access;
  std::string text =
      access.writes
          ? (access.atomic && access.side != Side::Mirror ? "updated atomically" : "written")
      : record.inferred && !on_host(record) ? "captured"
                                            : "read";
  text += " by " + name_of_call(record.site);
  text += on_host(record) ? " on the host" : " on instance " + quoted_name(record.timeline->name);
  return record.site.place.empty() ? text : text + " at " + record.site.place;
}

std::string remedy(const Record& earlier, const Record& later) {
  const std::string& first = earlier.timeline->name;
  const bool queued = !on_host(later) && later.timeline->kind == Timeline::Instance;
  if (earlier.timeline->kind == Timeline::PlainMpi)
    return "MPI_Wait on its request between the two";
  if (earlier.timeline->kind == Timeline::Transfer)
    return (queued ? later.timeline->name + ".wait(request)" : "request.wait()") +
           " between the two";
  std::string fence = first + ".fence() between the two";
  if (on_host(later)) return fence;
  if (!queued) return "the option {.after = {" + first + ".record()}} on the transfer, or " + fence;
  return later.timeline->name + ".wait(" + first + ".record()) or " + fence;
}

/// The declarations that would settle a possible race.
std::string doubts(const Race& race) {
  if (!race.inferred())
    return "\n  here the mirror is the View itself, and the checker has inferred this copy from "
           "what has written it";
  std::string text =
      "\n  if they use different parts, declare those with Seira::reads and Seira::writes";
  const auto only_held = [](const Record& record) {
    return record.inferred && !record.access.writes && !on_host(record);
  };
  if (only_held(race.earlier) || only_held(race.later))
    text +=
        "\n  if the kernel that captured it never touches it, declare what it does touch and "
        "Seira::nothing_else()";
  if (race.earlier.access.writes && race.later.access.writes && !on_host(race.earlier) &&
      !on_host(race.later))
    text += "\n  if both update it atomically, declare that with Seira::updates_atomically";
  return text;
}

std::string name_of_view(const Race& race) {
  return race.view.empty() ? "unlabelled memory" : quoted_name(race.view);
}

std::string broken_promise(const Race& race) {
  const Record& promise = race.earlier;
  return std::string(race.definite() ? "Seira: " : "Seira: possibly ") + "broken promise on View " +
         name_of_view(race) + "\n  promised to instance " + quoted_name(promise.timeline->name) +
         (promise.site.place.empty() ? "" : " at " + promise.site.place) + "\n  but " +
         tell(race.later) +
         "\n  to mend it: remove the promise, or use the View on that instance alone";
}

std::string joined_names(const std::set<std::string>& names) {
  std::string text;
  for (const std::string& name : names) text += (text.empty() ? "" : ", ") + name;
  return text;
}

/// The same for both orders of the pair. A call without a source line goes by its name.
std::string lines_of(const Race& race) {
  const auto line = [](const Site& site) {
    return site.place.empty() ? name_of_call(site) : site.place;
  };
  const std::string one = line(race.earlier.site);
  const std::string other = line(race.later.site);
  return std::min(one, other) + " and " + std::max(one, other);
}

std::string counted(std::uint64_t count, const std::string& what) {
  return std::to_string(count) + " " + what + (count == 1 ? "" : "s");
}

}  // namespace

std::string describe(std::span<const Race> races) {
  const auto definite = std::ranges::find_if(races.rbegin(), races.rend(), &Race::definite);
  const Race& race = definite != races.rend() ? *definite : races.back();
  if (race.breaks_promise) return broken_promise(race);
  std::set<std::string> others;
  for (const Race& each : races) {
    if (each.view != race.view && lines_of(each) == lines_of(race))
      others.insert(name_of_view(each));
  }
  return std::string(race.definite() ? "Seira: race on " : "Seira: possible race on ") +
         (race.view.empty() ? "" : "View ") + name_of_view(race) +
         (others.empty() ? "" : ", and perhaps on " + joined_names(others)) + "\n  first " +
         tell(race.earlier) + "\n  then " + tell(race.later) +
         "\n  to mend it: " + remedy(race.earlier, race.later) +
         (race.definite() ? "" : doubts(race));
}

std::string Reports::add(std::span<const Race> races) {
  std::map<std::string, std::vector<Race>> by_lines;
  for (const Race& race : races) by_lines[lines_of(race)].push_back(race);
  std::string text;
  for (const auto& [lines, its_races] : by_lines) {
    if (m_groups.size() == most_groups && !m_groups.contains(lines)) {
      if (!std::exchange(m_full, true))
        text += "Seira: races at further source lines are not reported\n";
      continue;
    }
    Group& group = m_groups[lines];
    const bool definite = std::ranges::any_of(its_races, &Race::definite);
    if (group.operations++ == 0 || (definite && !group.definite))
      text += describe(its_races) + '\n';
    group.definite = group.definite || definite;
    for (const Race& race : its_races) {
      if (group.views.size() < most_views) group.views.insert(name_of_view(race));
    }
  }
  return text;
}

std::string Reports::summary() const {
  if (m_groups.empty()) return "";
  std::string lists[2];
  std::uint64_t counts[2] = {0, 0};
  for (const auto& [lines, group] : m_groups) {
    const int list = group.definite ? 0 : 1;
    ++counts[list];
    lists[list] += std::string(group.definite ? "  definite: " : "  possible: ") + lines + ", " +
                   counted(group.operations, "time") + ", on " + joined_names(group.views) + '\n';
  }
  return "Seira: the checker found " + counted(counts[0], "definite race") + " and " +
         counted(counts[1], "possible race") + '\n' + lists[0] + lists[1];
}

}  // namespace Seira::Impl::Check
