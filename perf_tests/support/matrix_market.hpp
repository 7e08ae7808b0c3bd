// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <istream>
#include <string>
#include <vector>

#include "support/csr.hpp"

namespace Seira::Perf {

/// A file's whole matrix: symmetry expanded, rows sorted, duplicates summed.
struct MatrixFile {
  /// The real parts; ones for a pattern file.
  Csr matrix;
  /// By entry, for a complex file.
  std::vector<double> imaginary;
  int columns = 0;
  bool complex = false;
  bool pattern = false;
};

/// Reads any Matrix Market matrix of at most 2^30 rows and columns and 2^31 - 1 entries. Throws
/// `InputError` with `name` and the line number. Memory follows what has been read, not what the
/// header claims.
MatrixFile read_matrix_market(std::istream& input, const std::string& name);

/// The same from a path, or from standard input for `-`.
MatrixFile read_matrix_market(const std::string& path);

/// The same for a solver, which throws unless the matrix is real, square and not empty.
Csr read_real_square_matrix(const std::string& path);

}  // namespace Seira::Perf
