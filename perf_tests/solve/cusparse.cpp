// SPDX-License-Identifier: Apache-2.0
#include <cusparse.h>

#include <stdexcept>

#include "solve/device_contender.hpp"

namespace Seira::Perf {

namespace {

void check(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS) throw std::runtime_error(cusparseGetErrorString(status));
}

class CusparseSolve final : public DeviceContender {
 public:
  explicit CusparseSolve(const System& system) : DeviceContender(system) {
    check(cusparseCreate(&m_handle));
    check(cusparseSetStream(m_handle, Exec().cuda_stream()));
    check(cusparseCreateCsr(&m_matrix, m_rows, m_rows, static_cast<std::int64_t>(m_values.size()),
                            m_row_map.data(), m_entries.data(), m_values.data(), CUSPARSE_INDEX_32I,
                            CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
    cusparseFillMode_t fill = m_lower ? CUSPARSE_FILL_MODE_LOWER : CUSPARSE_FILL_MODE_UPPER;
    check(cusparseSpMatSetAttribute(m_matrix, CUSPARSE_SPMAT_FILL_MODE, &fill, sizeof(fill)));
    check(cusparseCreateDnVec(&m_in, m_rows, m_b.data(), CUDA_R_64F));
    check(cusparseCreateDnVec(&m_out, m_rows, m_x.data(), CUDA_R_64F));
    check(cusparseSpSV_createDescr(&m_plan));
  }
  CusparseSolve(const CusparseSolve&) = delete;
  CusparseSolve& operator=(const CusparseSolve&) = delete;
  ~CusparseSolve() override {
    cusparseSpSV_destroyDescr(m_plan);
    cusparseDestroyDnVec(m_out);
    cusparseDestroyDnVec(m_in);
    cusparseDestroySpMat(m_matrix);
    cusparseDestroy(m_handle);
  }

  void set_up() override {
    std::size_t bytes = 0;
    call(cusparseSpSV_bufferSize, &bytes);
    m_buffer = Vector<Exec, char>(Kokkos::view_alloc(Kokkos::WithoutInitializing, "buffer"), bytes);
    call(cusparseSpSV_analysis, m_buffer.data());
  }
  void solve() override { call(cusparseSpSV_solve); }

 private:
  template <class Function, class... Last>
  void call(Function function, Last... last) {
    const double one = 1;
    check(function(m_handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, m_matrix, m_in, m_out,
                   CUDA_R_64F, CUSPARSE_SPSV_ALG_DEFAULT, m_plan, last...));
  }

  cusparseHandle_t m_handle = nullptr;
  cusparseSpMatDescr_t m_matrix = nullptr;
  cusparseDnVecDescr_t m_in = nullptr;
  cusparseDnVecDescr_t m_out = nullptr;
  cusparseSpSVDescr_t m_plan = nullptr;
  Vector<Exec, char> m_buffer;
};

}  // namespace

Entrant cusparse_entrant() {
  return {"cuSPARSE", "SpSV",
          [](const System& system) { return std::make_unique<CusparseSolve>(system); }};
}

}  // namespace Seira::Perf
