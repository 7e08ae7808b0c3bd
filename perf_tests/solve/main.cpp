// SPDX-License-Identifier: Apache-2.0
#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstdio>
#include <fstream>

#include "solve/report.hpp"
#include "support/arguments.hpp"
#include "support/output.hpp"

namespace Seira::Perf {
namespace {

/// Seira comes first.
std::vector<Entrant> entrants_for([[maybe_unused]] const SolveOptions& options) {
  std::vector<Entrant> entrants{seira_entrant(), serial_entrant()};
  [[maybe_unused]] const auto add = [&](const std::vector<Entrant>& more) {
    for (const Entrant& entrant : more) {
      if (entrant.library == "cuSPARSE" ? options.cusparse : options.kokkos_kernels)
        entrants.push_back(entrant);
    }
  };
#ifdef SEIRA_WITH_KOKKOS_KERNELS
  add(kokkos_kernels_entrants());
  add(kokkos_kernels_ilu0_entrants());
#endif
#ifdef SEIRA_WITH_CUSPARSE
  add(cusparse_entrants());
#endif
  return entrants;
}

/// Whether Seira's answer is right, or with `--keep-going`, no worse than its peers'.
bool hold_contest(const System& system, const std::vector<Entrant>& entrants,
                  const SolveOptions& options, Report& report) {
  report.begin(system, count_levels(system));
  std::vector<bool> right;
  for (const Entrant& entrant : entrants) {
    const Result result = measure(entrant, system, options.samples);
    report.add(entrant, result);
    right.push_back(result.verdict.right);
  }
  return right.front() || (options.keep_going && system.method == Method::Gmres &&
                           std::ranges::count(right, true) == 0);
}

int run(const SolveOptions& options) {
  const Kokkos::DefaultExecutionSpace exec;
  if (!options.json.empty()) require_replaceable(options.json, "{", "a JSON file");
  std::printf("back end: %s, concurrency %d, Kokkos %d.%d\n", Kokkos::DefaultExecutionSpace::name(),
              exec.concurrency(), KOKKOS_VERSION_MAJOR, KOKKOS_VERSION_MINOR);
  const std::vector<Entrant> entrants = entrants_for(options);
  // No library pays for loading its kernels in a timed call.
  SolveOptions plain = options;
  plain.block = 1;
  for (const MatrixSource& source : {MatrixSource{"", 7, 16}, MatrixSource{"", 0, 500, "chain"}}) {
    const System warm_up = load_system(source, plain);
    for (const Entrant& entrant : entrants) measure(entrant, warm_up, 0);
  }

  bool right = true;
  Report report;
  for (const MatrixSource& source : options.sources) {
    try {
      right = hold_contest(load_system(source, options), entrants, options, report) && right;
    } catch (const UnsuitableValues& error) {
      if (!options.keep_going) throw;
      std::printf("\nleft out: %s\n", error.what());
    }
  }
  if (options.sources.size() > 1) report.print_means();
  if (!options.json.empty()) {
    std::ofstream json(options.json);
    report.write_json(json, std::string(method_names[static_cast<int>(options.method)]));
    if (!json.flush()) throw InputError("cannot write " + options.json);
  }
  if (!right) {
    std::fputs(options.method == Method::Gmres
                   ? "seira_solve: GMRES did not converge with Seira's factors\n"
                   : "seira_solve: Seira's answer differs from the serial solve\n",
               stderr);
  }
  return right ? 0 : 1;
}

}  // namespace

}  // namespace Seira::Perf

int main(int argc, char** argv) try {
  const auto options = Seira::Perf::parse_solve_options(argc, argv);
  if (options.help) {
    std::fputs(Seira::Perf::solve_usage, stdout);
    return Seira::Perf::after_output(0);
  }
  const Kokkos::ScopeGuard kokkos(argc, argv);
  return Seira::Perf::after_output(Seira::Perf::run(options));
} catch (const std::bad_alloc&) {
  std::fputs("seira_solve: the matrix does not fit into memory\n", stderr);
  return 2;
} catch (const std::exception& error) {
  std::fprintf(stderr, "seira_solve: %s\n", error.what());
  return 2;
}
