// SPDX-License-Identifier: Apache-2.0
#include "solve/report.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <numeric>
#include <utility>

namespace Seira::Perf {

void Report::begin(const System& system, std::int64_t levels) {
  const char* const part = !system.triangular() ? ""
                           : system.lower       ? "lower triangle, "
                                                : "upper triangle, ";
  std::printf("\n%s: %s%d rows, %zu entries, %lld levels\n", system.name.c_str(), part,
              system.matrix.rows(), system.matrix.values.size(), static_cast<long long>(levels));
  std::printf("  %-24s %12s %12s %12s %9s %13s\n", "solver", "set-up us", "first us", "solve us",
              "error", "time / Seira");
  m_contests.emplace_back();
  m_matrices.emplace_back(system.name, levels);
  m_iterative = system.method == Method::Gmres;
}

void Report::add(const Entrant& entrant, const Result& result) {
  if (!result.ran) return;
  Contest& contest = m_contests.back();
  std::printf("  %-24s %12.1f %12.1f ", (entrant.library + " " + entrant.variant).c_str(),
              1e6 * result.set_up_seconds, 1e6 * result.first_seconds);
  if (result.verdict.right) {
    Result& best = contest.try_emplace(entrant.library, result).first->second;
    if (result.solve_seconds < best.solve_seconds) best = result;
    std::printf("%12.1f %9.1e", 1e6 * result.solve_seconds, result.verdict.error);
    if (contest.contains("Seira"))
      std::printf(" %13.2f", result.solve_seconds / contest["Seira"].solve_seconds);
  } else {
    std::printf("%12s %9.1e", m_iterative ? "UNCONVERGED" : "WRONG", result.verdict.error);
  }
  std::printf("%s%s\n", result.remark.empty() ? "" : "  ", result.remark.c_str());
  std::fflush(stdout);
}

void Report::write_json(std::ostream& out, const std::string& method) const {
  const auto plain = [](std::string text) {
    std::ranges::replace_if(
        text, [](char c) { return c < ' ' || c > '~' || c == '"' || c == '\\'; }, '?');
    return text;
  };
  out << R"({"context": {"executable": "seira_solve"}, "benchmarks": [)";
  const char* separator = "\n";
  for (std::size_t i = 0; i < m_contests.size(); ++i) {
    const std::string matrix = plain(std::filesystem::path(m_matrices[i].first).stem());
    for (const auto& [library, result] : m_contests[i]) {
      out << std::exchange(separator, ",\n") << R"({"name": ")" << method << '/' << library << '/'
          << matrix
          << R"(", "run_type": "iteration", "iterations": 1, "time_unit": "us", "real_time": )"
          << 1e6 * result.solve_seconds << R"(, "cpu_time": )" << 1e6 * result.solve_seconds
          << R"(, "step": )" << result.solve_seconds << R"(, "set_up": )" << result.set_up_seconds
          << R"(, "levels": )" << m_matrices[i].second << R"(, "label": ")" << plain(result.remark)
          << "\"}";
    }
  }
  out << "\n]}\n";
}

void Report::print_means() const {
  print_means("time / Seira, for each peer's fastest right variant", &Result::solve_seconds);
  print_means("set-up time / Seira's, for the same", &Result::set_up_seconds);
}

void Report::print_means(const char* title, double Result::* seconds) const {
  std::map<std::string, std::vector<double>> logarithms;
  for (const Contest& contest : m_contests) {
    if (!contest.contains("Seira")) continue;
    for (const auto& [library, result] : contest) {
      if (library == "Seira" || (seconds == &Result::set_up_seconds && library == "serial loop"))
        continue;
      logarithms[library].push_back(std::log(result.*seconds / contest.at("Seira").*seconds));
    }
  }
  if (!logarithms.empty()) std::printf("\n%s\n", title);
  for (const auto& [library, logs] : logarithms) {
    std::printf("  %-16s geometric mean %6.2f, least %6.2f, over %zu matrices\n", library.c_str(),
                std::exp(std::reduce(logs.begin(), logs.end()) / static_cast<double>(logs.size())),
                std::exp(std::ranges::min(logs)), logs.size());
  }
}

}  // namespace Seira::Perf
