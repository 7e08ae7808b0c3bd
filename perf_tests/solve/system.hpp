// SPDX-License-Identifier: Apache-2.0
#pragma once

// What the contenders are given, and what counts as a right answer.

#include <string>
#include <vector>

#include "solve/options.hpp"
#include "support/arguments.hpp"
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
  int fill_level = 0;
  bool multicolor = false;
  int block = 1;
  /// What the serial method works on, where that is not the matrix itself: its rows in `order`,
  /// with their fill and their whole diagonal.
  Csr changed;
  std::vector<int> order;
  std::vector<double> b;
  /// Empty for GMRES.
  std::vector<double> serial_x;

  [[nodiscard]] bool as_given() const { return changed.rows() == 0; }
  [[nodiscard]] const Csr& serial_matrix() const { return as_given() ? matrix : changed; }

  [[nodiscard]] bool triangular() const {
    return method == Method::Solve || method == Method::Transposed;
  }
};

struct UnsuitableValues : InputError {
  using InputError::InputError;
};

/// Throws `InputError` for a matrix that the method cannot take, and `UnsuitableValues` if it could
/// take other values.
System load_system(const MatrixSource& source, const SolveOptions& options);

struct Verdict {
  double error = 0;
  bool right = false;
};

Verdict judge(const System& system, const std::vector<double>& x);

}  // namespace Seira::Perf
