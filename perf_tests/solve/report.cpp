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
  std::printf("  %-24s %12s %12s %12s %9s %13s\n", "solver", "cold set-up", "warm set-up",
              "solve us", "error", "time / Seira");
  m_contests.emplace_back();
  m_matrices.push_back({system.name, levels,
                        12 * static_cast<double>(system.serial_matrix().values.size()) +
                            4.0 * system.matrix.rows()});
  m_iterative = system.method == Method::Gmres;
}

void Report::add(const Entrant& entrant, const Result& result) {
  if (!result.ran) return;
  Contest& contest = m_contests.back();
  std::printf("  %-24s %12.1f %12.1f ", (entrant.library + " " + entrant.variant).c_str(),
              1e6 * result.cold_seconds, 1e6 * result.warm_seconds);
  if (result.verdict.right) {
    Result& best = contest.try_emplace(entrant.library, result).first->second;
    const Result before = best;
    if (result.solve_seconds < best.solve_seconds) best = result;
    best.cold_seconds = std::min(before.cold_seconds, result.cold_seconds);
    best.warm_seconds = std::min(before.warm_seconds, result.warm_seconds);
    std::printf("%12.1f %9.1e", 1e6 * result.solve_seconds, result.verdict.error);
    if (contest.contains("Seira"))
      std::printf(" %13.2f", result.solve_seconds / contest["Seira"].solve_seconds);
  } else {
    std::printf("%12s %9.1e", m_iterative ? "UNCONVERGED" : "WRONG", result.verdict.error);
  }
  if (result.kept_bytes > 0) {
    std::printf("  %zu KiB, %.2f units", result.kept_bytes >> 10,
                static_cast<double>(result.kept_bytes) / m_matrices.back().bytes);
  }
  if (m_iterative) std::printf("  %d iterations", result.iterations);
  std::puts("");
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
    const std::string matrix = plain(std::filesystem::path(m_matrices[i].name).stem());
    for (const auto& [library, result] : m_contests[i]) {
      out << std::exchange(separator, ",\n") << R"({"name": ")" << method << '/' << library << '/'
          << matrix
          << R"(", "run_type": "iteration", "iterations": 1, "time_unit": "us", "real_time": )"
          << 1e6 * result.solve_seconds << R"(, "cpu_time": )" << 1e6 * result.solve_seconds
          << R"(, "step": )" << result.solve_seconds << R"(, "set_up": )" << result.warm_seconds
          << R"(, "cold_set_up": )" << result.cold_seconds << R"(, "levels": )"
          << m_matrices[i].levels << R"(, "kept_bytes": )" << result.kept_bytes
          << R"(, "matrix_bytes": )" << m_matrices[i].bytes << R"(, "solver_iterations": )"
          << result.iterations << R"(, "label": ")"
          << (m_iterative             ? std::to_string(result.iterations) + " iterations"
              : result.kept_bytes > 0 ? std::to_string(result.kept_bytes >> 10) + " KiB"
                                      : "")
          << "\"}";
    }
  }
  out << "\n]}\n";
}

void Report::print_means() const {
  print_means("time / Seira, for each peer's fastest right variant", &Result::solve_seconds);
  print_means("warm set-up time / Seira's", &Result::warm_seconds);
  print_means("cold set-up time / Seira's", &Result::cold_seconds);
}

void Report::print_means(const char* title, double Result::* seconds) const {
  std::map<std::string, std::vector<double>> logarithms;
  for (const Contest& contest : m_contests) {
    if (!contest.contains("Seira")) continue;
    for (const auto& [library, result] : contest) {
      if (library == "Seira" || (seconds != &Result::solve_seconds && library == "serial loop"))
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
