// SPDX-License-Identifier: Apache-2.0
#include <Kokkos_Core.hpp>
#include <cstdio>
#include <fstream>

#include "solve/report.hpp"
#include "support/arguments.hpp"

namespace Seira::Perf {
namespace {

/// Seira comes first.
std::vector<Entrant> entrants_for(const SolveOptions& options) {
  std::vector<Entrant> entrants{seira_entrant(), serial_entrant()};
  if (!options.peers) return entrants;
#ifdef SEIRA_WITH_KOKKOS_KERNELS
  for (const Entrant& entrant : kokkos_kernels_entrants()) entrants.push_back(entrant);
  for (const Entrant& entrant : kokkos_kernels_ilu0_entrants()) entrants.push_back(entrant);
#endif
#ifdef SEIRA_WITH_CUSPARSE
  for (const Entrant& entrant : cusparse_entrants()) entrants.push_back(entrant);
#endif
  return entrants;
}

int run(const SolveOptions& options) {
  const Kokkos::DefaultExecutionSpace exec;
  std::printf("back end: %s, concurrency %d, Kokkos %d.%d\n", Kokkos::DefaultExecutionSpace::name(),
              exec.concurrency(), KOKKOS_VERSION_MAJOR, KOKKOS_VERSION_MINOR);
  const std::vector<Entrant> entrants = entrants_for(options);
  // Appending tests the path and leaves an earlier result whole until there is a new one.
  if (!options.json.empty() && !std::ofstream(options.json, std::ios::app))
    throw InputError("cannot write " + options.json);
  // No library pays for loading its kernels in a timed call.
  const System warm_up = load_system({"", 7, 16}, options);
  for (const Entrant& entrant : entrants) measure(entrant, warm_up, 1);

  bool right = true;
  Report report;
  for (const MatrixSource& source : options.sources) {
    const System system = load_system(source, options);
    report.begin(system, count_levels(system));
    for (const Entrant& entrant : entrants) {
      const Result result = measure(entrant, system, options.samples);
      report.add(entrant, result);
      if (&entrant == &entrants.front()) right = right && result.verdict.right;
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
                   ? "seira_solve: GMRES did not converge with Seira's ILU(0)\n"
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
