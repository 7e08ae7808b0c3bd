// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/sparse/ilu.hpp>

namespace Seira {

/// An `Ilu` with no fill, in natural order.
template <OrderedSpace Exec, SparseScalar Scalar = double>
class Ilu0 : public Ilu<Exec, Scalar> {
 public:
  /// An empty solver, to be assigned later. Any use of it is an error.
  Ilu0() = default;

  template <IndexVectorOn<Exec> RowMap, IndexVectorOn<Exec> Entries,
            ScalarVectorOn<Exec, Scalar> Values>
  Ilu0(const Instance<Exec>& instance, const RowMap& row_map, const Entries& entries,
       const Values& values)
      : Ilu<Exec, Scalar>(instance, row_map, entries, values) {}

  template <CompressedRowsOn<Exec, Scalar> Matrix>
  Ilu0(const Instance<Exec>& instance, const Matrix& matrix)
      : Ilu<Exec, Scalar>(instance, matrix) {}
};

template <class Exec, class RowMap, class Entries, class Values>
Ilu0(const Instance<Exec>&, const RowMap&, const Entries&, const Values&)
    -> Ilu0<Exec, typename Values::non_const_value_type>;

template <class Exec, class Matrix>
Ilu0(const Instance<Exec>&, const Matrix&) -> Ilu0<Exec, typename Matrix::non_const_value_type>;

}  // namespace Seira
