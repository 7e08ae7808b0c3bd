// SPDX-License-Identifier: Apache-2.0
#pragma once

// The plain serial methods that parallel ones are checked against. Their matrices have sorted rows,
// no duplicates and a full diagonal.

#include <vector>

#include "support/csr.hpp"

namespace Seira::Perf {

/// With sorted rows, whatever the order in `matrix`; duplicates stay.
Csr transposed(const Csr& matrix);

/// Substitution with a matrix that is one triangle.
void serial_substitution(const Csr& triangle, bool lower, const std::vector<double>& b,
                         std::vector<double>& x);

/// One sweep of successive over-relaxation.
void serial_sweep(const Csr& matrix, bool forward, double omega, const std::vector<double>& b,
                  std::vector<double>& x);

/// L without its unit diagonal, and U, in the matrix's pattern.
Csr serial_ilu0(Csr matrix);
std::vector<double> apply_ilu0(const Csr& factors, const std::vector<double>& b);

/// |b - A x| over |b|, in the 2-norm.
double relative_residual(const Csr& matrix, const std::vector<double>& b,
                         const std::vector<double>& x);

}  // namespace Seira::Perf
