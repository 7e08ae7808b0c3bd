// SPDX-License-Identifier: Apache-2.0
#include "solve/cusparse.hpp"

#include "solve/cusparse_calls.hpp"
#include "support/serial.hpp"

namespace Seira::Perf {
namespace {

class CusparseContender : public DeviceContender {
 public:
  using DeviceContender::DeviceContender;

 protected:
  [[nodiscard]] Cusparse::Matrix matrix_with(const Vector<Exec, double>& values) const {
    return {m_handle.get(),   m_rows,           static_cast<int>(values.size()),
            m_row_map.data(), m_entries.data(), values.data()};
  }

  Cusparse::Owned<cusparseHandle_t> m_handle = Cusparse::make_handle();
  Cusparse::Scratch m_scratch;
};

class CusparseSolve final : public CusparseContender {
 public:
  explicit CusparseSolve(const System& system)
      : CusparseContender(system),
        m_solve(matrix_with(m_values), m_lower, false, system.method == Method::Transposed,
                m_b.data(), m_x.data()) {}

  void forget(bool cold) override {
    m_solve.forget();
    if (cold) m_scratch = {};
  }
  void set_up() override { m_solve.analyse(m_scratch); }
  void solve() override { m_solve.solve(); }

 private:
  Cusparse::TriangleSolve m_solve;
};

class CusparseIlu0 : public CusparseContender {
 public:
  CusparseIlu0(const System& system, bool by_levels)
      : CusparseContender(system),
        m_factors("factors", m_values.size()),
        m_factorisation(matrix_with(m_factors), by_levels) {}

  void forget(bool cold) override {
    m_factorisation.forget();
    if (cold) m_scratch = {};
  }
  void set_up() override { m_factorisation.analyse(m_scratch); }
  void solve() override {
    Kokkos::deep_copy(Exec(), m_factors, m_values);
    m_factorisation.factorise();
  }
  [[nodiscard]] std::vector<double> answer() override {
    return apply_ilu0({to_vector(m_row_map), to_vector(m_entries), to_vector(m_factors)},
                      to_vector(m_b));
  }

 protected:
  Vector<Exec, double> m_factors;

 private:
  Cusparse::Factorisation m_factorisation;
};

class FactorsAndSolves final : public CusparseFactors, CusparseIlu0 {
 public:
  using CusparseIlu0::CusparseIlu0;

  void prepare() override {
    set_up();
    solve();
    m_forward.analyse(m_forward_scratch);
    m_backward.analyse(m_backward_scratch);
  }

  void apply(const double* b, double* x) override {
    m_forward.aim(b, m_x.data());
    m_forward.solve();
    m_backward.aim(m_x.data(), x);
    m_backward.solve();
  }

 private:
  Cusparse::Scratch m_forward_scratch;
  Cusparse::Scratch m_backward_scratch;
  Cusparse::TriangleSolve m_forward{
      matrix_with(m_factors), true, true, false, m_b.data(), m_x.data()};
  Cusparse::TriangleSolve m_backward{
      matrix_with(m_factors), false, false, false, m_b.data(), m_x.data()};
};

Entrant ilu0_entrant(const char* variant, bool by_levels) {
  return {"cuSPARSE", variant, [by_levels](const System& system) {
            return system.method == Method::Ilu0 && system.as_given()
                       ? std::make_unique<CusparseIlu0>(system, by_levels)
                       : nullptr;
          }};
}

}  // namespace

std::unique_ptr<CusparseFactors> cusparse_factors(const System& system, bool by_levels) {
  return std::make_unique<FactorsAndSolves>(system, by_levels);
}

void keep_cuda_pool() {
  cudaMemPool_t pool = nullptr;
  std::uint64_t all = UINT64_MAX;
  cudaError_t status = cudaDeviceGetDefaultMemPool(&pool, Cusparse::Exec().cuda_device());
  if (status == cudaSuccess)
    status = cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &all);
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

std::vector<Entrant> cusparse_entrants() {
  return {{"cuSPARSE", "SpSV",
           [](const System& system) {
             return system.triangular() ? std::make_unique<CusparseSolve>(system) : nullptr;
           }},
          ilu0_entrant("csrilu02", false),
          ilu0_entrant("csrilu02 levels", true)};
}

}  // namespace Seira::Perf
