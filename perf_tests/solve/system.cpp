// SPDX-License-Identifier: Apache-2.0
#include "solve/system.hpp"

#include <algorithm>
#include <cmath>

#include "support/arguments.hpp"
#include "support/matrix_market.hpp"
#include "support/patterns.hpp"
#include "support/serial.hpp"

namespace Seira::Perf {
namespace {

constexpr const char* values_hint = "; --values benchmark solves with the pattern alone";
constexpr double tolerance = 1e-11;

std::string name_of(const MatrixSource& source) {
  if (!source.path.empty()) return source.path == "-" ? "standard input" : source.path;
  if (!source.shape.empty())
    return std::string(source.shape) + " of " + std::to_string(source.side);
  return std::to_string(source.points) + "-point grid " + std::to_string(source.side) +
         (source.points == 5 ? "^2" : "^3");
}

bool has_whole_diagonal(const Csr& matrix) {
  return triangle_of(triangle_of(matrix, true), false).values.size() == matrix.row_map.size() - 1;
}

void require_pivots(const System& system, const Csr& matrix, const std::string& pivot) {
  for (int row = 0; row < matrix.rows(); ++row) {
    const auto end = matrix.entries.begin() + matrix.row_map[row + 1];
    const auto place = std::lower_bound(matrix.entries.begin() + matrix.row_map[row], end, row);
    const bool stored = place != end && *place == row;
    const double value = stored ? matrix.values[place - matrix.entries.begin()] : 0;
    if (value != 0 && std::isfinite(value)) continue;
    const std::string cause = !stored      ? "no diagonal entry"
                              : value == 0 ? "a zero " + pivot
                                           : "a " + pivot + " that is not finite";
    throw UnsuitableValues(system.name + ": row " +
                           std::to_string((system.multicolor ? system.order[row] : row) + 1) +
                           " (counting from 1) has " + cause + values_hint);
  }
}

bool factorises(const System& system) {
  return system.method == Method::Ilu0 || system.method == Method::Gmres;
}

void change_matrix(System& system) {
  if (system.multicolor) {
    system.order = colour_order(system.matrix);
    system.changed = permuted(system.matrix, system.order);
  }
  if (factorises(system) && (system.fill_level > 0 || !has_whole_diagonal(system.matrix)))
    system.changed = with_fill(system.serial_matrix(), system.fill_level);
}

std::vector<double> serial_answer(const System& system) {
  const Csr& matrix = system.serial_matrix();
  const std::vector<double> b = permuted(system.b, system.order);
  std::vector<double> x(b.size());
  if (!factorises(system)) require_pivots(system, matrix, "diagonal");
  if (factorises(system)) {
    const Csr factors = serial_ilu0(matrix);
    require_pivots(system, factors, "pivot");
    x = apply_ilu0(factors, b);
  } else if (system.method == Method::GaussSeidel) {
    for (const bool forward : {true, false}) serial_sweep(matrix, forward, 1, b, x);
  } else if (system.method == Method::Transposed) {
    serial_substitution(transposed(matrix), !system.lower, b, x);
  } else {
    serial_substitution(matrix, system.lower, b, x);
  }
  if (!std::ranges::all_of(x, [](double each) { return std::isfinite(each); })) {
    throw UnsuitableValues(system.name + ": the serial solve overflows with these values" +
                           values_hint);
  }
  return system.method == Method::Gmres ? std::vector<double>() : restored(x, system.order);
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
  system.fill_level = options.fill_level;
  system.multicolor = options.multicolor;
  system.block = options.block;
  MatrixFile file;
  if (!source.shape.empty()) {
    file.matrix = shaped_matrix(source.shape, source.side);
  } else if (source.path.empty()) {
    file.matrix = grid_matrix(source.points, source.side);
  } else {
    file = read_square_real(source.path, system.name);
  }
  if (file.matrix.rows() % options.block != 0) {
    throw InputError(system.name + ": its " + std::to_string(file.matrix.rows()) +
                     " rows are no multiple of the block size");
  }
  if (options.block > 1)
    file.matrix = from_blocks(in_blocks(file.matrix, options.block), options.block);
  system.matrix =
      system.triangular() ? triangle_of(file.matrix, options.lower) : std::move(file.matrix);
  if (options.values.value_or(file.pattern ? Values::Benchmark : Values::File) ==
      Values::Benchmark) {
    system.matrix = with_benchmark_values(system.matrix);
  }
  change_matrix(system);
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
