// SPDX-License-Identifier: Apache-2.0
#include "solve/contest.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

#include "support/patterns.hpp"
#include "support/serial.hpp"

namespace Seira::Perf {
namespace {

constexpr double batch_seconds = 2e-3;

class SerialLoop final : public Contender {
 public:
  explicit SerialLoop(const System& system)
      : m_system(system), m_b(permuted(system.b, system.order)), m_x(system.b.size()) {}

  void set_up() override {
    if (m_system.method == Method::Transposed) m_own = transposed(m_system.matrix);
  }
  void solve() override {
    const Method method = m_system.method;
    const Csr& matrix = m_system.serial_matrix();
    if (method == Method::Solve) serial_substitution(matrix, m_system.lower, m_b, m_x);
    if (method == Method::Transposed) serial_substitution(m_own, !m_system.lower, m_b, m_x);
    if (method == Method::Ilu0) m_own = serial_ilu0(matrix);
    if (method != Method::GaussSeidel) return;
    std::ranges::fill(m_x, 0);
    for (const bool forward : {true, false}) serial_sweep(matrix, forward, 1, m_b, m_x);
  }
  void fence() override {}
  [[nodiscard]] std::vector<double> answer() override {
    return restored(m_system.method == Method::Ilu0 ? apply_ilu0(m_own, m_b) : m_x, m_system.order);
  }

 private:
  const System& m_system;
  Csr m_own;
  std::vector<double> m_b;
  std::vector<double> m_x;
};

double seconds_for(Contender& contender, void (Contender::*work)(), int times) {
  contender.fence();
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < times; ++i) (contender.*work)();
  contender.fence();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / times;
}

}  // namespace

Result measure(const Entrant& entrant, const System& system, int samples) {
  const std::unique_ptr<Contender> contender = entrant.make(system);
  Result result;
  result.ran = contender != nullptr;
  if (!result.ran) return result;
  const auto set_up = [&](bool cold) {
    contender->forget(cold);
    const double analysis = seconds_for(*contender, &Contender::set_up, 1);
    if (system.method == Method::Gmres) return analysis;
    const double first = seconds_for(*contender, &Contender::solve, 1);
    const double later = seconds_for(*contender, &Contender::solve, 1);
    const double extra = std::max(first - later, 0.0);
    return (contender->set_up_solves() ? std::max(analysis - later, 0.0) : analysis) + extra;
  };
  result.cold_seconds = set_up(true);
  if (system.method == Method::Gmres) seconds_for(*contender, &Contender::solve, 1);
  result.verdict = judge(system, contender->answer());
  result.kept_bytes = contender->kept_bytes();
  result.iterations = contender->iterations();
  if (!result.verdict.right || samples == 0) return result;
  result.warm_seconds = std::min(set_up(false), set_up(false));

  // The idle threads of a parallel set-up spin for a while, which slows a serial solve beside them.
  std::this_thread::sleep_for(std::chrono::milliseconds(30));
  if (system.method != Method::Gmres) seconds_for(*contender, &Contender::solve, 2);
  const double once = seconds_for(*contender, &Contender::solve, 1);
  const auto batch = static_cast<int>(std::clamp(batch_seconds / once, 1.0, 1000.0));
  std::vector<double> times(samples);
  for (double& time : times) time = seconds_for(*contender, &Contender::solve, batch);
  std::ranges::sort(times);
  result.verdict = judge(system, contender->answer());
  result.solve_seconds = result.verdict.right ? times[times.size() / 2] : 0;
  return result;
}

Entrant serial_entrant() {
  return {"serial loop", "", [](const System& system) {
            return system.method == Method::Gmres ? nullptr : std::make_unique<SerialLoop>(system);
          }};
}

}  // namespace Seira::Perf
