// SPDX-License-Identifier: Apache-2.0
#pragma once

// Plain serial changes to a matrix's pattern. Their matrices are square, with sorted rows and no
// duplicates.

#include <string_view>
#include <vector>

#include "support/csr.hpp"

namespace Seira::Perf {

/// With zeros on a missing diagonal and wherever ILU(`level`) has fill.
Csr with_fill(const Csr& matrix, int level);

/// The rows by greedy colour, as Seira's `Ordering::Multicolor` is documented.
std::vector<int> colour_order(const Csr& matrix);

/// Row and column i are the old `order[i]`, and the same for a vector and back again.
Csr permuted(const Csr& matrix, const std::vector<int>& order);
std::vector<double> permuted(const std::vector<double>& vector, const std::vector<int>& order);
std::vector<double> restored(const std::vector<double>& vector, const std::vector<int>& order);

/// Block rows: each entry is a square of `side` by `side` values, row by row, with zeros where the
/// matrix has none. `side` divides the row count.
Csr in_blocks(const Csr& matrix, int side);
Csr from_blocks(const Csr& blocks, int side);

/// Patterns that are hard on a solver: a tridiagonal chain, an arrow with a full last row and
/// column, and a 5-point square with such a border. The square has at most `rows` rows.
inline const std::vector<std::string_view> shape_names = {"chain", "arrow", "bordered"};
Csr shaped_matrix(std::string_view shape, int rows);

}  // namespace Seira::Perf
