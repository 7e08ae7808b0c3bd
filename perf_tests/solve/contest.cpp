// SPDX-License-Identifier: Apache-2.0
#include "solve/contest.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

#include "support/serial.hpp"

namespace Seira::Perf {
namespace {

constexpr double batch_seconds = 2e-3;

class SerialLoop final : public Contender {
 public:
  explicit SerialLoop(const System& system) : m_system(system), m_x(system.b.size()) {}

  void set_up() override {
    if (m_system.method == Method::Transposed) m_own = transposed(m_system.matrix);
  }
  void solve() override {
    const auto& [name, method, matrix, lower, b, expected] = m_system;
    if (method == Method::Solve) serial_substitution(matrix, lower, b, m_x);
    if (method == Method::Transposed) serial_substitution(m_own, !lower, b, m_x);
    if (method == Method::Ilu0) m_own = serial_ilu0(matrix);
    if (method != Method::GaussSeidel) return;
    std::ranges::fill(m_x, 0);
    for (const bool forward : {true, false}) serial_sweep(matrix, forward, 1, b, m_x);
  }
  void fence() override {}
  [[nodiscard]] std::vector<double> answer() override {
    return m_system.method == Method::Ilu0 ? apply_ilu0(m_own, m_system.b) : m_x;
  }

 private:
  const System& m_system;
  Csr m_own;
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
  const auto set_up = [&] { return seconds_for(*contender, &Contender::set_up, 1); };
  result.set_up_seconds = std::min({set_up(), set_up(), set_up()});
  result.first_seconds = seconds_for(*contender, &Contender::solve, 1);
  result.verdict = judge(system, contender->answer());
  result.remark = contender->remark();
  if (!result.verdict.right) return result;

  // The idle threads of a parallel set-up spin for a while, which slows a serial solve beside them.
  std::this_thread::sleep_for(std::chrono::milliseconds(30));
  seconds_for(*contender, &Contender::solve, 2);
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
