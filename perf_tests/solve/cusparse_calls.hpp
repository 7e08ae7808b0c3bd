// SPDX-License-Identifier: Apache-2.0
#pragma once

// csrilu02 is deprecated, but cuSPARSE has no other ILU(0).
#define DISABLE_CUSPARSE_DEPRECATED
#include <cusparse.h>

#include <memory>
#include <stdexcept>

#include "solve/device_contender.hpp"

namespace Seira::Perf::Cusparse {

using Exec = DeviceContender::Exec;

inline void check(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS) throw std::runtime_error(cusparseGetErrorString(status));
}

template <class Pointer>
using Owned = std::shared_ptr<std::remove_pointer_t<Pointer>>;

template <class Pointer, class Destroy, class... Parameters, class... Arguments>
Owned<Pointer> create(cusparseStatus_t (*make)(Pointer*, Parameters...), Destroy destroy,
                      Arguments... arguments) {
  Pointer made = nullptr;
  check(make(&made, arguments...));
  return {made, destroy};
}

inline Owned<cusparseHandle_t> make_handle() {
  auto handle = create(cusparseCreate, cusparseDestroy);
  check(cusparseSetStream(handle.get(), Exec().cuda_stream()));
  return handle;
}

struct Matrix {
  cusparseHandle_t handle;
  int rows;
  int count;
  int* row_map;
  int* entries;
  double* values;
};

/// A later analysis finds its buffer ready.
class Scratch {
 public:
  void* at_least(std::size_t bytes) {
    if (bytes > m_bytes.size())
      m_bytes =
          Vector<Exec, char>(Kokkos::view_alloc("buffer", Kokkos::WithoutInitializing), bytes);
    return m_bytes.data();
  }

 private:
  Vector<Exec, char> m_bytes;
};

class TriangleSolve {
 public:
  TriangleSolve(const Matrix& a, bool lower, bool unit, bool transposed, double* b, double* x)
      : m_handle(a.handle),
        m_operation(transposed ? CUSPARSE_OPERATION_TRANSPOSE : CUSPARSE_OPERATION_NON_TRANSPOSE),
        m_matrix(create(cusparseCreateCsr, cusparseDestroySpMat, a.rows, a.rows, a.count, a.row_map,
                        a.entries, a.values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                        CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F)),
        m_in(create(cusparseCreateDnVec, cusparseDestroyDnVec, a.rows, b, CUDA_R_64F)),
        m_out(create(cusparseCreateDnVec, cusparseDestroyDnVec, a.rows, x, CUDA_R_64F)) {
    cusparseFillMode_t fill = lower ? CUSPARSE_FILL_MODE_LOWER : CUSPARSE_FILL_MODE_UPPER;
    check(cusparseSpMatSetAttribute(m_matrix.get(), CUSPARSE_SPMAT_FILL_MODE, &fill, sizeof(fill)));
    cusparseDiagType_t kind = unit ? CUSPARSE_DIAG_TYPE_UNIT : CUSPARSE_DIAG_TYPE_NON_UNIT;
    check(cusparseSpMatSetAttribute(m_matrix.get(), CUSPARSE_SPMAT_DIAG_TYPE, &kind, sizeof(kind)));
  }

  void analyse(Scratch& scratch) {
    m_plan = create(cusparseSpSV_createDescr, cusparseSpSV_destroyDescr);
    std::size_t bytes = 0;
    call(cusparseSpSV_bufferSize, &bytes);
    call(cusparseSpSV_analysis, scratch.at_least(bytes));
  }
  void forget() { m_plan = nullptr; }

  void aim(const double* b, double* x) {
    check(cusparseDnVecSetValues(m_in.get(), const_cast<double*>(b)));
    check(cusparseDnVecSetValues(m_out.get(), x));
  }
  void solve() { call(cusparseSpSV_solve); }

 private:
  template <class Function, class... Last>
  void call(Function function, Last... last) {
    const double one = 1;
    check(function(m_handle, m_operation, &one, m_matrix.get(), m_in.get(), m_out.get(), CUDA_R_64F,
                   CUSPARSE_SPSV_ALG_DEFAULT, m_plan.get(), last...));
  }

  cusparseHandle_t m_handle;
  cusparseOperation_t m_operation;
  Owned<cusparseSpMatDescr_t> m_matrix;
  Owned<cusparseDnVecDescr_t> m_in;
  Owned<cusparseDnVecDescr_t> m_out;
  Owned<cusparseSpSVDescr_t> m_plan;
};

/// It works in place. Like Seira's, it looks for a zero pivot.
class Factorisation {
 public:
  Factorisation(const Matrix& a, bool by_levels)
      : m_a(a),
        m_policy(by_levels ? CUSPARSE_SOLVE_POLICY_USE_LEVEL : CUSPARSE_SOLVE_POLICY_NO_LEVEL) {}

  void analyse(Scratch& scratch) {
    m_plan = create(cusparseCreateCsrilu02Info, cusparseDestroyCsrilu02Info);
    int bytes = 0;
    call(cusparseDcsrilu02_bufferSize, &bytes);
    m_buffer = scratch.at_least(bytes);
    call(cusparseDcsrilu02_analysis, m_policy, m_buffer);
  }
  void forget() { m_plan = nullptr; }

  void factorise() {
    call(cusparseDcsrilu02, m_policy, m_buffer);
    int row = 0;
    check(cusparseXcsrilu02_zeroPivot(m_a.handle, m_plan.get(), &row));
  }

 private:
  template <class Function, class... Last>
  void call(Function function, Last... last) {
    check(function(m_a.handle, m_a.rows, m_a.count, m_matrix.get(), m_a.values, m_a.row_map,
                   m_a.entries, m_plan.get(), last...));
  }

  Matrix m_a;
  cusparseSolvePolicy_t m_policy;
  Owned<cusparseMatDescr_t> m_matrix = create(cusparseCreateMatDescr, cusparseDestroyMatDescr);
  Owned<csrilu02Info_t> m_plan;
  void* m_buffer = nullptr;
};

}  // namespace Seira::Perf::Cusparse
