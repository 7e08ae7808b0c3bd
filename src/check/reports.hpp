// SPDX-License-Identifier: Apache-2.0
#pragma once

// What the checker tells the user.

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>

#include "ledger.hpp"

namespace Seira::Impl::Check {

/// The report on the races of one operation: on a definite one if there is any.
std::string describe(std::span<const Race> races);

/// Races in groups, each of which is one pair of source lines.
class Reports {
 public:
  /// Takes the races of one operation. The result describes those that begin a group.
  [[nodiscard]] std::string add(std::span<const Race> races);
  /// A line for each group, definite races first. Empty if there is none.
  [[nodiscard]] std::string summary() const;

 private:
  struct Group {
    bool definite = false;
    std::uint64_t operations = 0;
    std::set<std::string> views;
  };

  std::map<std::string, Group> m_groups;
  bool m_full = false;
};

}  // namespace Seira::Impl::Check
