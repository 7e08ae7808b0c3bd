// SPDX-License-Identifier: Apache-2.0
#include "solve/system.hpp"

#include <algorithm>
#include <cmath>

#include "support/arguments.hpp"
#include "support/matrix_market.hpp"
#include "support/serial.hpp"

namespace Seira::Perf {
namespace {

constexpr const char* values_hint = "; --values benchmark solves with the pattern alone";
constexpr double tolerance = 1e-11;

std::string name_of(const MatrixSource& source) {
  if (!source.path.empty()) return source.path == "-" ? "standard input" : source.path;
  return std::to_string(source.points) + "-point grid " + std::to_string(source.side) +
         (source.points == 5 ? "^2" : "^3");
}

void require_diagonal(const Csr& matrix, bool zeros_allowed, const std::string& name,
                      const char* zero) {
  for (int row = 0; row < matrix.rows(); ++row) {
    const auto end = matrix.entries.begin() + matrix.row_map[row + 1];
    const auto place = std::find(matrix.entries.begin() + matrix.row_map[row], end, row);
    if (place != end && (zeros_allowed || matrix.values[place - matrix.entries.begin()] != 0))
      continue;
    throw InputError(name + ": row " + std::to_string(row + 1) + " (counting from 1) has " +
                     (place != end ? zero : "no diagonal entry") + values_hint);
  }
}

std::vector<double> serial_answer(const System& system) {
  std::vector<double> x(system.b.size());
  const bool factorises = system.method == Method::Ilu0 || system.method == Method::Gmres;
  require_diagonal(system.matrix, factorises, system.name, "a zero diagonal");
  if (factorises) {
    const Csr factors = serial_ilu0(system.matrix);
    require_diagonal(factors, false, system.name, "a zero pivot");
    x = apply_ilu0(factors, system.b);
  } else if (system.method == Method::GaussSeidel) {
    for (const bool forward : {true, false}) serial_sweep(system.matrix, forward, 1, system.b, x);
  } else if (system.method == Method::Transposed) {
    serial_substitution(transposed(system.matrix), !system.lower, system.b, x);
  } else {
    serial_substitution(system.matrix, system.lower, system.b, x);
  }
  if (!std::ranges::all_of(x, [](double each) { return std::isfinite(each); })) {
    throw InputError(system.name + ": the serial solve overflows with these values" + values_hint);
  }
  return system.method == Method::Gmres ? std::vector<double>() : x;
}

MatrixFile read_square_real(const std::string& path, const std::string& name) {
  MatrixFile file = read_matrix_market(path);
  if (file.complex) throw InputError(name + ": the matrix is complex, but must be real");
  if (file.matrix.rows() != file.columns) {
    throw InputError(name + ": the matrix is rectangular (" + std::to_string(file.matrix.rows()) +
                     " x " + std::to_string(file.columns) + "), but must be square");
  }
  if (file.columns == 0) throw InputError(name + ": the matrix has no rows");
  return file;
}

}  // namespace

System load_system(const MatrixSource& source, const SolveOptions& options) {
  System system;
  system.name = name_of(source);
  system.method = options.method;
  system.lower = options.lower;
  MatrixFile file;
  if (source.path.empty()) {
    file.matrix = grid_matrix(source.points, source.side);
  } else {
    file = read_square_real(source.path, system.name);
  }
  system.matrix =
      system.triangular() ? triangle_of(file.matrix, options.lower) : std::move(file.matrix);
  if (options.values.value_or(file.pattern ? Values::Benchmark : Values::File) ==
      Values::Benchmark) {
    system.matrix = with_benchmark_values(system.matrix);
  }
  system.b = right_hand_side(system.matrix.rows());
  system.serial_x = serial_answer(system);
  return system;
}

// An ill-conditioned triangle magnifies any change in the order of sums, so an answer that differs
// from the serial one is still right if it fits the equations as closely. The other methods have no
// such equations, and get a wider tolerance.
Verdict judge(const System& system, const std::vector<double>& x) {
  if (system.method == Method::Gmres) {
    const double residual = relative_residual(system.matrix, system.b, x);
    return {residual, residual <= 2 * System::residual_goal};
  }
  const double error = relative_error(x, system.serial_x);
  if (!system.triangular()) return {error, error <= 1e-8};
  return {error, error <= tolerance ||
                     backward_error(
                         system.method == Method::Solve ? system.matrix : transposed(system.matrix),
                         system.b, x) <= tolerance};
}

}  // namespace Seira::Perf
