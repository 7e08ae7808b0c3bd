// SPDX-License-Identifier: Apache-2.0

#include <Seira/backend/host/memory.hpp>

#include <algorithm>
#include <fstream>
#include <limits>
#include <optional>
#include <sstream>
#include <string>

namespace Seira::Impl {

namespace {

using Path = std::filesystem::path;

/// None if the file is missing, or holds a word such as "max".
std::optional<std::size_t> number_in(const Path& file) {
  std::size_t number = 0;
  return std::ifstream(file) >> number ? std::optional(number) : std::nullopt;
}

/// From a file with a key and a number on each line.
std::optional<std::size_t> number_after(const std::string& key, const Path& file) {
  std::ifstream in(file);
  for (std::string line; std::getline(in, line);) {
    std::istringstream words(line);
    std::string word;
    std::size_t number = 0;
    if (words >> word >> number && word == key) return number;
  }
  return std::nullopt;
}

/// The file names of one version of control groups.
struct GroupFiles {
  const char* folder;
  const char* limit;
  const char* usage;
  const char* statistics_prefix;
};
constexpr GroupFiles version_one{"sys/fs/cgroup/memory", "memory.limit_in_bytes",
                                 "memory.usage_in_bytes", "total_"};
constexpr GroupFiles version_two{"sys/fs/cgroup", "memory.max", "memory.current", ""};

/// The least room under the limits of a group and of those above it. A group's usage includes
/// cached files, which the system gives up on demand.
std::size_t room_in_group(const Path& root, const GroupFiles& files, Path group) {
  std::size_t room = std::numeric_limits<std::size_t>::max();
  for (group = group.relative_path();; group = group.parent_path()) {
    const Path folder = root / files.folder / group;
    if (const auto limit = number_in(folder / files.limit)) {
      std::size_t used = number_in(folder / files.usage).value_or(0);
      for (const char* key : {"active_file", "inactive_file"}) {
        const std::string name = files.statistics_prefix + std::string(key);
        used -= std::min(used, number_after(name, folder / "memory.stat").value_or(0));
      }
      room = std::min(room, *limit - std::min(*limit, used));
    }
    if (group.empty()) return room;
  }
}

}  // namespace

std::size_t available_host_memory(const Path& root) {
  constexpr std::size_t kibibyte = 1024;
  const Path figures = root / "proc/meminfo";
  std::size_t available = std::numeric_limits<std::size_t>::max();
  if (const auto memory = number_after("MemAvailable:", figures))
    available = (*memory + number_after("SwapFree:", figures).value_or(0)) * kibibyte;

  // Each line is NUMBER:CONTROLLERS:GROUP.
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string number, controllers, group; std::getline(groups, number, ':') &&
                                               std::getline(groups, controllers, ':') &&
                                               std::getline(groups, group);) {
    if (!controllers.empty() && controllers != "memory") continue;
    available = std::min(
        available, room_in_group(root, controllers.empty() ? version_two : version_one, group));
  }
  return available;
}

}  // namespace Seira::Impl
