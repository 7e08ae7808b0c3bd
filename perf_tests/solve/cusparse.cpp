// SPDX-License-Identifier: Apache-2.0
#include "solve/cusparse.hpp"

#include "support/serial.hpp"

namespace Seira::Perf {
namespace {

class CusparseSolve final : public CusparseContender {
 public:
  explicit CusparseSolve(const System& system)
      : CusparseContender(system),
        m_operation(system.method == Method::Solve ? CUSPARSE_OPERATION_NON_TRANSPOSE
                                                   : CUSPARSE_OPERATION_TRANSPOSE) {
    check(cusparseCreateCsr(&m_matrix, m_rows, m_rows, static_cast<std::int64_t>(m_values.size()),
                            m_row_map.data(), m_entries.data(), m_values.data(), CUSPARSE_INDEX_32I,
                            CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
    cusparseFillMode_t fill = m_lower ? CUSPARSE_FILL_MODE_LOWER : CUSPARSE_FILL_MODE_UPPER;
    check(cusparseSpMatSetAttribute(m_matrix, CUSPARSE_SPMAT_FILL_MODE, &fill, sizeof(fill)));
    check(cusparseCreateDnVec(&m_in, m_rows, m_b.data(), CUDA_R_64F));
    check(cusparseCreateDnVec(&m_out, m_rows, m_x.data(), CUDA_R_64F));
  }
  CusparseSolve(const CusparseSolve&) = delete;
  CusparseSolve& operator=(const CusparseSolve&) = delete;
  ~CusparseSolve() override {
    for (const cusparseSpSVDescr_t plan : m_plans) cusparseSpSV_destroyDescr(plan);
    cusparseDestroyDnVec(m_out);
    cusparseDestroyDnVec(m_in);
    cusparseDestroySpMat(m_matrix);
  }

  void set_up() override {
    check(cusparseSpSV_createDescr(&m_plans.emplace_back()));
    std::size_t bytes = 0;
    call(cusparseSpSV_bufferSize, &bytes);
    provide_buffer(bytes);
    call(cusparseSpSV_analysis, m_buffer.data());
  }
  void solve() override { call(cusparseSpSV_solve); }

 private:
  template <class Function, class... Last>
  void call(Function function, Last... last) {
    const double one = 1;
    check(function(m_handle, m_operation, &one, m_matrix, m_in, m_out, CUDA_R_64F,
                   CUSPARSE_SPSV_ALG_DEFAULT, m_plans.back(), last...));
  }

  cusparseOperation_t m_operation;
  cusparseSpMatDescr_t m_matrix = nullptr;
  cusparseDnVecDescr_t m_in = nullptr;
  cusparseDnVecDescr_t m_out = nullptr;
  /// Old ones are kept, so that no set-up pays for dropping one.
  std::vector<cusparseSpSVDescr_t> m_plans;
};

/// It works in place, so a step copies the values first. Like Seira's, it looks for a zero pivot.
class CusparseIlu0 final : public CusparseContender {
 public:
  CusparseIlu0(const System& system, cusparseSolvePolicy_t policy)
      : CusparseContender(system),
        m_system(system),
        m_policy(policy),
        m_factors("factors", m_values.size()) {
    check(cusparseCreateMatDescr(&m_matrix));
  }
  CusparseIlu0(const CusparseIlu0&) = delete;
  CusparseIlu0& operator=(const CusparseIlu0&) = delete;
  ~CusparseIlu0() override {
    for (const csrilu02Info_t plan : m_plans) cusparseDestroyCsrilu02Info(plan);
    cusparseDestroyMatDescr(m_matrix);
  }

  void set_up() override {
    check(cusparseCreateCsrilu02Info(&m_plans.emplace_back()));
    int bytes = 0;
    call(cusparseDcsrilu02_bufferSize, &bytes);
    provide_buffer(bytes);
    call(cusparseDcsrilu02_analysis, m_policy, m_buffer.data());
  }
  void solve() override {
    Kokkos::deep_copy(Exec(), m_factors, m_values);
    call(cusparseDcsrilu02, m_policy, m_buffer.data());
    int row = 0;
    check(cusparseXcsrilu02_zeroPivot(m_handle, m_plans.back(), &row));
  }
  [[nodiscard]] std::vector<double> answer() override {
    return apply_ilu0({m_system.matrix.row_map, m_system.matrix.entries, to_vector(m_factors)},
                      m_system.b);
  }

 private:
  template <class Function, class... Last>
  void call(Function function, Last... last) {
    check(function(m_handle, m_rows, static_cast<int>(m_factors.size()), m_matrix, m_factors.data(),
                   m_row_map.data(), m_entries.data(), m_plans.back(), last...));
  }

  const System& m_system;
  cusparseSolvePolicy_t m_policy;
  Vector<Exec, double> m_factors;
  cusparseMatDescr_t m_matrix = nullptr;
  std::vector<csrilu02Info_t> m_plans;
};

Entrant ilu0_entrant(const char* variant, cusparseSolvePolicy_t policy) {
  return {"cuSPARSE", variant, [policy](const System& system) {
            return system.method == Method::Ilu0 ? std::make_unique<CusparseIlu0>(system, policy)
                                                 : nullptr;
          }};
}

}  // namespace

std::vector<Entrant> cusparse_entrants() {
  return {{"cuSPARSE", "SpSV",
           [](const System& system) {
             return system.triangular() ? std::make_unique<CusparseSolve>(system) : nullptr;
           }},
          ilu0_entrant("csrilu02", CUSPARSE_SOLVE_POLICY_NO_LEVEL),
          ilu0_entrant("csrilu02 levels", CUSPARSE_SOLVE_POLICY_USE_LEVEL)};
}

}  // namespace Seira::Perf
