// SPDX-License-Identifier: Apache-2.0
#include "solve/options.hpp"

#include <algorithm>

#include "support/arguments.hpp"
#include "support/patterns.hpp"

namespace Seira::Perf {

const char* const solve_usage = R"(usage: seira_solve [OPTION]... [FILE.mtx | -]...

Runs a method on each matrix on Kokkos's default back end, checks the answer against the serial
method's, and times it beside each peer that was built. A matrix is a square, real Matrix Market
file, - for standard input, or a grid; with none, it is --grid 5:512.

  --method solve           one triangular solve (the default)
  --method transposed      the same with the triangle's transpose
  --method gauss-seidel    one symmetric sweep from zero
  --method ilu             one factorisation, after the analysis; ilu0 is another name for it
  --method gmres           ILU with its analysis, and Kokkos Kernels' GMRES(50) to 1e-8
  --fill-level K           ILU(K), for ilu and gmres (default 0)
  --ordering natural|multicolor   for gauss-seidel, ilu and gmres (default natural)
  --block N                fill the matrix up to dense blocks of N x N, and give Seira those
  --grid POINTS:SIDE       a 5-point square, or a 7- or 27-point cube, in natural order
  --shape NAME:ROWS        a chain, an arrow, or a bordered grid
  --triangle lower|upper   default lower
  --values file|benchmark  benchmark keeps the pattern, adds a missing diagonal and makes values
                           that keep x finite; default file, but benchmark for a pattern file
  --samples N              timed batches of solves, of which the median counts (default 7)
  --json FILE              also write the results in Google Benchmark's format
  --peer cusparse|kokkos-kernels   time only this library beside Seira and the serial loop
  --no-peers               time Seira and the serial loop alone
  --keep-going             leave out a matrix whose values the method cannot take, and accept
                           one on which GMRES converges for no library
  --help

A set-up includes what the first solve allocates. It is cold after the library has given back its
memory, and warm with that at hand. The memory that Seira keeps is in units of the matrix's own.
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

MatrixSource parse_shape(const std::string& text) {
  const std::size_t colon = text.find(':');
  const auto name = std::ranges::find(shape_names, text.substr(0, colon));
  if (colon == std::string::npos || name == shape_names.end())
    throw InputError("--shape takes chain, arrow or bordered, a colon and the rows");
  return {"", 0,
          static_cast<int>(parse_integer("a shape's ROWS", text.substr(colon + 1), 2, 1 << 28)),
          *name};
}

Method parse_method(Arguments& argument) {
  std::vector<std::string_view> names = method_names;
  names.emplace_back("ilu");
  const int chosen = argument.choice(names);
  return names[chosen] == "ilu" ? Method::Ilu0 : static_cast<Method>(chosen);
}

void check_together(const SolveOptions& options) {
  const bool factorises = options.method == Method::Ilu0 || options.method == Method::Gmres;
  if (options.fill_level > 0 && !factorises)
    throw InputError("--fill-level needs --method ilu or gmres");
  if (options.multicolor && !factorises && options.method != Method::GaussSeidel)
    throw InputError("--ordering multicolor needs --method gauss-seidel, ilu or gmres");
  if (options.block > 1 && options.method == Method::Gmres)
    throw InputError("--block does not go with --method gmres");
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
      options.method = parse_method(argument);
    } else if (argument.is("--shape")) {
      options.sources.push_back(parse_shape(argument.text()));
    } else if (argument.is("--fill-level")) {
      options.fill_level = static_cast<int>(argument.integer(0, 1000));
    } else if (argument.is("--ordering")) {
      options.multicolor = argument.choice({"natural", "multicolor"}) == 1;
    } else if (argument.is("--block")) {
      options.block = static_cast<int>(argument.integer(1, 1000));
    } else if (argument.is("--keep-going")) {
      options.keep_going = true;
    } else if (argument.is("--peer")) {
      options.cusparse = argument.choice({"cusparse", "kokkos-kernels"}) == 0;
      options.kokkos_kernels = !options.cusparse;
    } else if (argument.is("--triangle")) {
      options.lower = argument.choice({"lower", "upper"}) == 0;
    } else if (argument.is("--values")) {
      options.values = static_cast<Values>(argument.choice({"file", "benchmark"}));
    } else if (argument.is("--samples")) {
      options.samples = static_cast<int>(argument.integer(1, 1000));
    } else if (argument.is("--json")) {
      options.json = argument.text();
    } else if (argument.is("--no-peers")) {
      options.cusparse = options.kokkos_kernels = false;
    } else if (argument.operand().empty()) {
      throw InputError("a file name is empty");
    } else {
      options.sources.push_back({argument.operand()});
    }
  }
  if (options.sources.empty()) options.sources.emplace_back();
  check_together(options);
  return options;
}

}  // namespace Seira::Perf
