// SPDX-License-Identifier: Apache-2.0
// Kokkos Kernels' ILU, and its GMRES with that, with cuSPARSE's and with Seira's.
#include <KokkosBlas1_axpby.hpp>
#include <KokkosSparse_CrsMatrix.hpp>
#include <KokkosSparse_gmres.hpp>
#include <Seira/sparse/kokkos_kernels.hpp>
#include <stdexcept>
#include <string_view>

#include "solve/cusparse.hpp"
#include "solve/kokkos_kernels.hpp"

namespace Seira::Perf {
namespace {

using Exec = DeviceContender::Exec;
using Device = Exec::device_type;
using Matrix = KokkosSparse::CrsMatrix<double, int, Device, void, int>;
using AnyPreconditioner = KokkosSparse::Experimental::Preconditioner<Matrix>;

/// Kokkos Kernels' own `LUPrec` repeats the analysis at every use, which this one spares it.
class NativeIlu0 final : public AnyPreconditioner {
 public:
  /// It is told how much room the factors need, which a user would have to guess.
  NativeIlu0(const Matrix& matrix, const System& system, const Variant& variant)
      : m_matrix(matrix),
        m_variant(variant),
        m_level(system.fill_level),
        m_lower(system.serial_matrix()),
        m_upper(system.serial_matrix()),
        m_middle("middle", matrix.numRows()),
        m_solved("solved", matrix.numRows()) {
    m_handle.create_spiluk_handle(KokkosSparse::Experimental::SPILUKAlgorithm::SEQLVLSCHD_TP1,
                                  matrix.numRows(), m_lower.entries.size(), m_upper.entries.size());
    // One subgroup a row is often quicker than the team that Kokkos chooses.
    if (variant.team_size > 0) m_handle.get_spiluk_handle()->set_team_size(Subgroup<Exec>::size);
    spiluk_symbolic(&m_handle, m_level, m_matrix.graph.row_map, m_matrix.graph.entries,
                    m_lower.row_map, m_lower.entries, m_upper.row_map, m_upper.entries);
    m_lower.shrink(m_handle.get_spiluk_handle()->get_nnzL());
    m_upper.shrink(m_handle.get_spiluk_handle()->get_nnzU());
  }

  void compute() override {
    spiluk_numeric(&m_handle, m_level, m_matrix.graph.row_map, m_matrix.graph.entries,
                   m_matrix.values, m_lower.row_map, m_lower.entries, m_lower.values,
                   m_upper.row_map, m_upper.entries, m_upper.values);
  }

  void initialize() override {
    for (Factor* const factor : {&m_lower, &m_upper}) {
      m_variant.analyse(factor->handle, factor == &m_lower, factor->row_map, factor->entries);
    }
  }

  void apply(const Kokkos::View<const double*, Device>& x, const Kokkos::View<double*, Device>& y,
             const char /*mode*/[], double alpha, double beta) const override {
    const bool direct = alpha == 1 && beta == 0;
    m_lower.solve(m_variant, x, m_middle);
    m_upper.solve(m_variant, m_middle, direct ? y : m_solved);
    if (!direct) KokkosBlas::axpby(alpha, m_solved, beta, y);
  }

  void setParameters() override {}
  [[nodiscard]] bool isInitialized() const override { return true; }
  [[nodiscard]] bool isComputed() const override { return true; }

 private:
  struct Factor {
    explicit Factor(const Csr& both)
        : row_map("row_map", both.rows() + 1), entries("entries", both.entries.size()) {}

    void shrink(int count) {
      entries = Kokkos::subview(entries, std::pair(0, count));
      values = Vector<Exec, double>("values", count);
    }
    void solve(const Variant& variant, const Kokkos::View<const double*, Device>& b,
               const Kokkos::View<double*, Device>& x) const {
      variant.solve(handle, row_map, entries, values, b, x);
    }

    Vector<Exec, int> row_map;
    Vector<Exec, int> entries;
    Vector<Exec, double> values;
    mutable Handle handle;
  };

  Matrix m_matrix;
  Variant m_variant;
  int m_level;
  Handle m_handle;
  Factor m_lower;
  Factor m_upper;
  Kokkos::View<double*, Device> m_middle;
  Kokkos::View<double*, Device> m_solved;
};

class MatrixContender : public DeviceContender {
 public:
  using DeviceContender::DeviceContender;

 protected:
  Matrix m_matrix{"a",      m_rows,    m_rows,   static_cast<int>(m_values.size()),
                  m_values, m_row_map, m_entries};
};

class NativeFactorisation final : public MatrixContender {
 public:
  NativeFactorisation(const System& system, const Variant& variant)
      : MatrixContender(system), m_system(system), m_variant(variant) {}

  void forget(bool /*cold*/) override { m_ilu = nullptr; }
  void set_up() override { m_ilu = std::make_unique<NativeIlu0>(m_matrix, m_system, m_variant); }
  void solve() override { m_ilu->compute(); }
  [[nodiscard]] std::vector<double> answer() override {
    m_ilu->initialize();
    m_ilu->apply(m_b, m_x, "N", 1, 0);
    return DeviceContender::answer();
  }

 private:
  const System& m_system;
  Variant m_variant;
  std::unique_ptr<NativeIlu0> m_ilu;
};

/// Its step is the whole time to solution, the preconditioner's analysis included.
class Gmres final : public MatrixContender {
 public:
  using Prepare = std::function<std::unique_ptr<AnyPreconditioner>(const Matrix&)>;

  Gmres(const System& system, Prepare prepare)
      : MatrixContender(system), m_prepare(std::move(prepare)) {
#ifdef SEIRA_WITH_CUSPARSE
    keep_cuda_pool();
#endif
  }

  void forget(bool cold) override {
    if (cold) trim_pool();
  }
  void set_up() override { m_prepare(m_matrix); }
  void solve() override {
    Handle handle;
    handle.create_gmres_handle(System::restart_length, System::residual_goal,
                               System::most_restarts);
    Kokkos::deep_copy(m_x, 0);
    m_iterations = 0;
    try {
      KokkosSparse::Experimental::gmres(&handle, m_matrix, m_b, m_x, m_prepare(m_matrix).get());
      m_iterations = handle.get_gmres_handle()->get_num_iters();
    } catch (const std::runtime_error& error) {
      // It throws at a NaN or a breakdown. That is a solve that has not converged, as x will show.
      const std::string_view cause = error.what();
      if (!cause.starts_with("gmres:") && !cause.starts_with("GMRES")) throw;
    }
  }
  [[nodiscard]] int iterations() const override { return m_iterations; }

 private:
  Prepare m_prepare;
  int m_iterations = 0;
};

#ifdef SEIRA_WITH_CUSPARSE
class CusparsePreconditioner final : public AnyPreconditioner {
 public:
  CusparsePreconditioner(CusparseFactors& factors, Kokkos::View<double*, Device> solved)
      : m_factors(factors), m_solved(std::move(solved)) {
    m_factors.prepare();
  }

  void apply(const Kokkos::View<const double*, Device>& x, const Kokkos::View<double*, Device>& y,
             const char /*mode*/[], double alpha, double beta) const override {
    const bool direct = alpha == 1 && beta == 0;
    m_factors.apply(x.data(), (direct ? y : m_solved).data());
    if (!direct) KokkosBlas::axpby(alpha, m_solved, beta, y);
  }

  void setParameters() override {}
  void initialize() override {}
  void compute() override {}
  [[nodiscard]] bool isInitialized() const override { return true; }
  [[nodiscard]] bool isComputed() const override { return true; }

 private:
  CusparseFactors& m_factors;
  Kokkos::View<double*, Device> m_solved;
};

Entrant cusparse_gmres(const char* variant, bool by_levels) {
  return {"cuSPARSE", variant, [by_levels](const System& system) -> std::unique_ptr<Contender> {
            if (system.method != Method::Gmres || system.multicolor || system.fill_level > 0)
              return nullptr;
            // It needs the whole diagonal to be stored.
            System whole = system;
            whole.matrix = system.serial_matrix();
            const std::shared_ptr factors = cusparse_factors(whole, by_levels);
            const Kokkos::View<double*, Device> solved("solved", system.b.size());
            return std::make_unique<Gmres>(system, [=](const Matrix&) {
              return std::make_unique<CusparsePreconditioner>(*factors, solved);
            });
          }};
}
#endif

}  // namespace

std::unique_ptr<Contender> seira_gmres(const System& system) {
  const IluOptions options{system.fill_level,
                           system.multicolor ? Ordering::Multicolor : Ordering::Natural};
  return std::make_unique<Gmres>(system, [options](const Matrix& matrix) {
    return std::make_unique<Preconditioner<Matrix, Ilu<Exec>>>(
        matrix, Ilu(Instance<Exec>(), matrix, options));
  });
}

std::vector<Entrant> kokkos_kernels_ilu0_entrants() {
  std::vector<Entrant> entrants = for_each_variant(
      [](const System& system, const Variant& variant) -> std::unique_ptr<Contender> {
        if (system.multicolor) return nullptr;
        if (system.method == Method::Ilu0 && variant.algorithm == Algorithm::SEQLVLSCHD_TP1)
          return std::make_unique<NativeFactorisation>(system, variant);
        if (system.method != Method::Gmres) return nullptr;
        return std::make_unique<Gmres>(system, [variant, &system](const Matrix& matrix) {
          auto ilu = std::make_unique<NativeIlu0>(matrix, system, variant);
          ilu->compute();
          ilu->initialize();
          return ilu;
        });
      });
#ifdef SEIRA_WITH_CUSPARSE
  entrants.push_back(cusparse_gmres("csrilu02", false));
  entrants.push_back(cusparse_gmres("csrilu02 levels", true));
#endif
  return entrants;
}

}  // namespace Seira::Perf
