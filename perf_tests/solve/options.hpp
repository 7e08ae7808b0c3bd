// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace Seira::Perf {

/// A file, or if the path is empty a generated shape of `side` rows, or else a grid.
struct MatrixSource {
  std::string path;
  int points = 5;
  int side = 512;
  std::string_view shape = {};
};

enum class Values : std::uint8_t { File, Benchmark };

enum class Method : std::uint8_t { Solve, Transposed, GaussSeidel, Ilu0, Gmres };

inline const std::vector<std::string_view> method_names = {"solve", "transposed", "gauss-seidel",
                                                           "ilu0", "gmres"};

struct SolveOptions {
  Method method = Method::Solve;
  std::vector<MatrixSource> sources;
  bool help = false;
  bool lower = true;
  std::optional<Values> values;
  int fill_level = 0;
  bool multicolor = false;
  int block = 1;
  bool cusparse = true;
  bool kokkos_kernels = true;
  bool keep_going = false;
  int samples = 7;
  std::string json;
};

extern const char* const solve_usage;

SolveOptions parse_solve_options(int argc, const char* const* argv);

}  // namespace Seira::Perf
