// SPDX-License-Identifier: Apache-2.0
#pragma once

// What the contenders are given, and what counts as a right answer.

#include <string>
#include <vector>

#include "solve/options.hpp"
#include "support/csr.hpp"

namespace Seira::Perf {

struct System {
  /// GMRES's settings.
  static constexpr int restart_length = 50;
  static constexpr int most_restarts = 10;
  static constexpr double residual_goal = 1e-8;

  std::string name;
  Method method = Method::Solve;
  /// With sorted rows; one triangle for the triangular methods.
  Csr matrix;
  bool lower = true;
  std::vector<double> b;
  /// Empty for GMRES.
  std::vector<double> serial_x;

  [[nodiscard]] bool triangular() const {
    return method == Method::Solve || method == Method::Transposed;
  }
};

/// Throws `InputError` for a matrix that the method cannot take.
System load_system(const MatrixSource& source, const SolveOptions& options);

struct Verdict {
  double error = 0;
  bool right = false;
};

Verdict judge(const System& system, const std::vector<double>& x);

}  // namespace Seira::Perf
