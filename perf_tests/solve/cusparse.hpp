// SPDX-License-Identifier: Apache-2.0
#pragma once

// csrilu02 is deprecated, but cuSPARSE has no other ILU(0).
#define DISABLE_CUSPARSE_DEPRECATED
#include <cusparse.h>

#include <stdexcept>

#include "solve/device_contender.hpp"

namespace Seira::Perf {

class CusparseContender : public DeviceContender {
 public:
  explicit CusparseContender(const System& system) : DeviceContender(system) {
    check(cusparseCreate(&m_handle));
    check(cusparseSetStream(m_handle, Exec().cuda_stream()));
  }
  CusparseContender(const CusparseContender&) = delete;
  CusparseContender& operator=(const CusparseContender&) = delete;
  ~CusparseContender() override { cusparseDestroy(m_handle); }

 protected:
  static void check(cusparseStatus_t status) {
    if (status != CUSPARSE_STATUS_SUCCESS) throw std::runtime_error(cusparseGetErrorString(status));
  }

  /// A later set-up finds its buffer ready.
  void provide_buffer(std::size_t bytes) {
    if (bytes > m_buffer.size()) m_buffer = Vector<Exec, char>("buffer", bytes);
  }

  cusparseHandle_t m_handle = nullptr;
  Vector<Exec, char> m_buffer;
};

}  // namespace Seira::Perf
