// SPDX-License-Identifier: Apache-2.0
#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>

#include "solve/contest.hpp"
#include "solve/options.hpp"
#include "support/arguments.hpp"
#include "support/matrix_market.hpp"

namespace Seira::Perf {

namespace {

constexpr const char* values_hint = "; --values benchmark solves with the pattern alone";

/// By library, the logarithm of its time over Seira's on each matrix.
using Ratios = std::map<std::string, std::vector<double>>;

std::string name_of(const MatrixSource& source) {
  if (!source.path.empty()) return source.path == "-" ? "standard input" : source.path;
  return std::to_string(source.points) + "-point grid " + std::to_string(source.side) +
         (source.points == 5 ? "^2" : "^3");
}

void require_diagonal(const Csr& triangle, bool lower, const std::string& name) {
  for (int row = 0; row < triangle.rows(); ++row) {
    const int k = lower ? triangle.row_map[row + 1] - 1 : triangle.row_map[row];
    const bool stored =
        triangle.row_map[row] < triangle.row_map[row + 1] && triangle.entries[k] == row;
    if (stored && triangle.values[k] != 0) continue;
    throw InputError(name + ": row " + std::to_string(row + 1) + " (counting from 1) has " +
                     (stored ? "a zero diagonal" : "no diagonal entry") + values_hint);
  }
}

System make_system(const Csr& matrix, bool lower, Values values, const std::string& name) {
  System system{triangle_of(matrix, lower), lower, right_hand_side(matrix.rows()), {}};
  if (values == Values::Benchmark) system.matrix = with_benchmark_values(system.matrix);
  require_diagonal(system.matrix, lower, name);
  serial_solve(system.matrix, lower, false, system.b, system.serial_x);
  if (!std::ranges::all_of(system.serial_x, [](double x) { return std::isfinite(x); })) {
    throw InputError(name + ": the serial solve overflows with these values" + values_hint);
  }
  return system;
}

System load(const MatrixSource& source, const SolveOptions& options) {
  const std::string name = name_of(source);
  if (source.path.empty()) {
    return make_system(grid_matrix(source.points, source.side), options.lower,
                       options.values.value_or(Values::File), name);
  }
  const MatrixFile file = read_matrix_market(source.path);
  if (file.complex) throw InputError(name + ": the matrix is complex, but must be real");
  if (file.matrix.rows() != file.columns) {
    throw InputError(name + ": the matrix is rectangular (" + std::to_string(file.matrix.rows()) +
                     " x " + std::to_string(file.columns) + "), but must be square");
  }
  if (file.columns == 0) throw InputError(name + ": the matrix has no rows");
  return make_system(file.matrix, options.lower,
                     options.values.value_or(file.pattern ? Values::Benchmark : Values::File),
                     name);
}

/// Seira comes first.
std::vector<Entrant> entrants_for(const SolveOptions& options) {
  std::vector<Entrant> entrants{seira_entrant(), serial_entrant()};
  if (!options.peers) return entrants;
#ifdef SEIRA_WITH_KOKKOS_KERNELS
  for (const Entrant& entrant : kokkos_kernels_entrants()) entrants.push_back(entrant);
#endif
#ifdef SEIRA_WITH_CUSPARSE
  entrants.push_back(cusparse_entrant());
#endif
  return entrants;
}

void print(const Entrant& entrant, const Result& result, double seira_seconds) {
  std::printf("  %-24s %12.1f %12.1f ", (entrant.library + " " + entrant.variant).c_str(),
              1e6 * result.set_up_seconds, 1e6 * result.first_seconds);
  if (!result.right) {
    std::printf("%12s %9.1e\n", "WRONG", result.error);
  } else if (seira_seconds == 0) {
    std::printf("%12.1f %9.1e\n", 1e6 * result.solve_seconds, result.error);
  } else {
    std::printf("%12.1f %9.1e %13.2f\n", 1e6 * result.solve_seconds, result.error,
                result.solve_seconds / seira_seconds);
  }
}

/// Whether Seira's answer is right.
bool compete(const std::vector<Entrant>& entrants, const System& system, int samples,
             Ratios& ratios) {
  std::printf("  %-24s %12s %12s %12s %9s %13s\n", "solver", "set-up us", "first us", "solve us",
              "error", "time / Seira");
  const Result seira = measure(entrants.front(), system, samples);
  print(entrants.front(), seira, seira.solve_seconds);
  std::map<std::string, double> best;
  for (auto peer = entrants.begin() + 1; peer != entrants.end(); ++peer) {
    const Result result = measure(*peer, system, samples);
    if (result.ran) print(*peer, result, seira.solve_seconds);
    if (!result.right || !seira.right) continue;
    double& seconds = best.try_emplace(peer->library, result.solve_seconds).first->second;
    seconds = std::min(seconds, result.solve_seconds);
  }
  for (const auto& [library, seconds] : best) {
    ratios[library].push_back(std::log(seconds / seira.solve_seconds));
  }
  return seira.right;
}

void print_means(const Ratios& ratios) {
  std::printf("\ntime / Seira, for each peer's fastest right variant\n");
  for (const auto& [library, logs] : ratios) {
    double sum = 0;
    for (const double each : logs) sum += each;
    std::printf("  %-16s geometric mean %6.2f, least %6.2f, over %zu matrices\n", library.c_str(),
                std::exp(sum / static_cast<double>(logs.size())), std::exp(std::ranges::min(logs)),
                logs.size());
  }
}

int run(const SolveOptions& options) {
  const Kokkos::DefaultExecutionSpace exec;
  std::printf("back end: %s, concurrency %d, Kokkos %d.%d\n", Kokkos::DefaultExecutionSpace::name(),
              exec.concurrency(), KOKKOS_VERSION_MAJOR, KOKKOS_VERSION_MINOR);
  const std::vector<Entrant> entrants = entrants_for(options);
  // No library pays for loading its kernels in a timed call.
  const System warm_up = make_system(grid_matrix(7, 16), options.lower, Values::File, "warm-up");
  for (const Entrant& entrant : entrants) measure(entrant, warm_up, 1);

  bool right = true;
  Ratios ratios;
  for (const MatrixSource& source : options.sources) {
    const System system = load(source, options);
    std::printf("\n%s: %s triangle, %d rows, %zu entries, %lld levels\n", name_of(source).c_str(),
                system.lower ? "lower" : "upper", system.matrix.rows(), system.matrix.values.size(),
                static_cast<long long>(count_levels(system)));
    right = compete(entrants, system, options.samples, ratios) && right;
    std::fflush(stdout);
  }
  if (options.sources.size() > 1) print_means(ratios);
  if (!right) std::fputs("seira_solve: Seira's answer differs from the serial solve\n", stderr);
  return right ? 0 : 1;
}

}  // namespace

}  // namespace Seira::Perf

int main(int argc, char** argv) try {
  const auto options = Seira::Perf::parse_solve_options(argc, argv);
  if (options.help) {
    std::fputs(Seira::Perf::solve_usage, stdout);
    return 0;
  }
  const Kokkos::ScopeGuard kokkos(argc, argv);
  return Seira::Perf::run(options);
} catch (const std::bad_alloc&) {
  std::fputs("seira_solve: the matrix does not fit into memory\n", stderr);
  return 2;
} catch (const std::exception& error) {
  std::fprintf(stderr, "seira_solve: %s\n", error.what());
  return 2;
}
