// SPDX-License-Identifier: Apache-2.0
#include "solve/options.hpp"

#include "support/arguments.hpp"

namespace Seira::Perf {

const char* const solve_usage = R"(usage: seira_solve [OPTION]... [FILE.mtx | -]...

Runs a method on each matrix on Kokkos's default back end, checks the answer against the serial
method's, and times it beside each peer that was built. A matrix is a square, real Matrix Market
file, - for standard input, or a grid; with none, it is --grid 5:512.

  --method solve           one triangular solve (the default)
  --method transposed      the same with the triangle's transpose
  --method gauss-seidel    one symmetric sweep from zero
  --method ilu0            one ILU(0) factorisation, after the analysis
  --method gmres           ILU(0) with its analysis, and Kokkos Kernels' GMRES(50) to 1e-8
  --grid POINTS:SIDE       a 5-point square, or a 7- or 27-point cube, in natural order
  --triangle lower|upper   default lower
  --values file|benchmark  benchmark keeps the pattern, adds a missing diagonal and makes values
                           that keep x finite; default file, but benchmark for a pattern file
  --samples N              timed batches of solves, of which the median counts (default 7)
  --json FILE              also write the results in Google Benchmark's format
  --no-peers               time Seira and the serial loop alone
  --help

Kokkos's own options, such as --kokkos-num-threads=N, work too.
The exit status is 0 if Seira's answers are right, 1 if one is wrong or unconverged, and 2 on bad
input.
)";

namespace {

MatrixSource parse_grid(const std::string& text) {
  const std::size_t colon = text.find(':');
  if (colon == std::string::npos) throw InputError("--grid takes POINTS:SIDE, such as 7:64");
  return {"", static_cast<int>(parse_integer("a grid's POINTS", text.substr(0, colon), 5, 27)),
          static_cast<int>(parse_integer("a grid's SIDE", text.substr(colon + 1), 1, 1 << 15))};
}

}  // namespace

SolveOptions parse_solve_options(int argc, const char* const* argv) {
  SolveOptions options;
  for (Arguments argument(argc, argv); argument.next();) {
    if (argument.is("--help") || argument.is("-h")) {
      options.help = true;
    } else if (argument.is("--grid")) {
      options.sources.push_back(parse_grid(argument.text()));
    } else if (argument.is("--method")) {
      options.method = static_cast<Method>(argument.choice(method_names));
    } else if (argument.is("--triangle")) {
      options.lower = argument.choice({"lower", "upper"}) == 0;
    } else if (argument.is("--values")) {
      options.values = static_cast<Values>(argument.choice({"file", "benchmark"}));
    } else if (argument.is("--samples")) {
      options.samples = static_cast<int>(argument.integer(1, 1000));
    } else if (argument.is("--json")) {
      options.json = argument.text();
    } else if (argument.is("--no-peers")) {
      options.peers = false;
    } else if (argument.operand().empty()) {
      throw InputError("a file name is empty");
    } else {
      options.sources.push_back({argument.operand()});
    }
  }
  if (options.sources.empty()) options.sources.emplace_back();
  return options;
}

}  // namespace Seira::Perf
