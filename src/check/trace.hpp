// SPDX-License-Identifier: Apache-2.0
#pragma once

// Writes Chrome's trace event format, which Perfetto opens, as the events happen.

#include <chrono>
#include <fstream>
#include <string>
#include <string_view>

#include "ledger.hpp"

namespace Seira::Impl::Check {

class Trace {
 public:
  /// A place in the timeline; the time is in microseconds.
  struct Spot {
    int row = 0;
    double time = 0;
  };

  static constexpr int host_row = 1;

  /// `%p` in the path stands for the process's id. False if the file cannot be written.
  [[nodiscard]] bool open(std::string path);
  /// False if a write has failed.
  [[nodiscard]] bool close();

  [[nodiscard]] double now() const;
  [[nodiscard]] int add_row(std::string_view name);
  /// From a spot until now.
  void slice(Spot start, std::string_view category, const Site& site);
  void arrow(Spot from, Spot to);

 private:
  std::ostream& begin(std::string_view phase, std::string_view category, std::string_view name,
                      Spot spot);

  std::ofstream m_file;
  std::chrono::steady_clock::time_point m_start = std::chrono::steady_clock::now();
  const char* m_separator = "[\n";
  int m_rows = 0;
  std::uint64_t m_arrows = 0;
};

}  // namespace Seira::Impl::Check
