// SPDX-License-Identifier: Apache-2.0
#include "solve/contest.hpp"

#include <algorithm>
#include <chrono>

namespace Seira::Perf {

namespace {

constexpr double batch_seconds = 2e-3;
constexpr double tolerance = 1e-11;

class SerialLoop final : public Contender {
 public:
  explicit SerialLoop(const System& system) : m_system(system), m_x(system.b.size()) {}
  void set_up() override {}
  void solve() override { serial_solve(m_system.matrix, m_system.lower, false, m_system.b, m_x); }
  void fence() override {}
  [[nodiscard]] std::vector<double> answer() override { return m_x; }

 private:
  const System& m_system;
  std::vector<double> m_x;
};

double seconds_for(Contender& contender, void (Contender::*work)(), int times) {
  contender.fence();
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < times; ++i) (contender.*work)();
  contender.fence();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / times;
}

/// An ill-conditioned matrix magnifies any change in the order of sums, so an answer that differs
/// from the serial one is still right if it fits the equations as closely.
void check(Contender& contender, const System& system, Result& result) {
  const std::vector<double> x = contender.answer();
  result.error = relative_error(x, system.serial_x);
  result.right =
      result.error <= tolerance || backward_error(system.matrix, system.b, x) <= tolerance;
}

}  // namespace

Result measure(const Entrant& entrant, const System& system, int samples) {
  const std::unique_ptr<Contender> contender = entrant.make(system);
  Result result{.ran = contender != nullptr};
  if (!result.ran) return result;
  result.set_up_seconds = seconds_for(*contender, &Contender::set_up, 1);
  result.first_seconds = seconds_for(*contender, &Contender::solve, 1);
  check(*contender, system, result);
  if (!result.right) return result;

  const double once = seconds_for(*contender, &Contender::solve, 1);
  const auto batch = static_cast<int>(std::clamp(batch_seconds / once, 1.0, 1000.0));
  std::vector<double> times(samples);
  for (double& time : times) time = seconds_for(*contender, &Contender::solve, batch);
  std::ranges::sort(times);
  check(*contender, system, result);
  result.solve_seconds = result.right ? times[times.size() / 2] : 0;
  return result;
}

Entrant serial_entrant() {
  return {"serial loop", "",
          [](const System& system) { return std::make_unique<SerialLoop>(system); }};
}

}  // namespace Seira::Perf
