// SPDX-License-Identifier: Apache-2.0
#pragma once

// Prints the results of `seira_solve`, and keeps them for its summary and its JSON.

#include <map>
#include <ostream>
#include <string>
#include <vector>

#include "solve/contest.hpp"

namespace Seira::Perf {

class Report {
 public:
  /// Seira's result comes first after each call.
  void begin(const System& system, std::int64_t levels);
  void add(const Entrant& entrant, const Result& result);

  void print_means() const;

  /// Each library's fastest right variant, in Google Benchmark's format.
  void write_json(std::ostream& out, const std::string& method) const;

 private:
  /// By library: its fastest right variant, with the least set-up times of any right one.
  using Contest = std::map<std::string, Result>;

  struct Matrix {
    std::string name;
    std::int64_t levels;
    /// 12 for each entry and 4 for each row.
    double bytes;
  };

  void print_means(const char* title, double Result::* seconds) const;

  std::vector<Contest> m_contests;
  std::vector<Matrix> m_matrices;
  bool m_iterative = false;
};

}  // namespace Seira::Perf
