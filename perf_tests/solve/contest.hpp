// SPDX-License-Identifier: Apache-2.0
#pragma once

// Times solvers on one system, all in the same way, and checks their answers.

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "support/csr.hpp"

namespace Seira::Perf {

struct System {
  /// One triangle, with sorted rows.
  Csr matrix;
  bool lower = true;
  std::vector<double> b;
  std::vector<double> serial_x;
};

/// One solver. Its constructor puts the system where the solver needs it, and is not timed.
class Contender {
 public:
  Contender() = default;
  Contender(const Contender&) = delete;
  Contender& operator=(const Contender&) = delete;
  virtual ~Contender() = default;

  virtual void set_up() = 0;
  virtual void solve() = 0;
  virtual void fence() = 0;
  [[nodiscard]] virtual std::vector<double> answer() = 0;
};

/// Entrants of one library are its variants, of which the fastest right one counts.
struct Entrant {
  std::string library;
  std::string variant;
  std::function<std::unique_ptr<Contender>(const System&)> make;  ///< null where it cannot run
};

struct Result {
  double set_up_seconds = 0;
  double first_seconds = 0;
  /// The median over batches of back-to-back solves; 0 for a wrong answer, which is not timed.
  double solve_seconds = 0;
  double error = 0;
  bool right = false;
  bool ran = false;
};

Result measure(const Entrant& entrant, const System& system, int samples);

Entrant serial_entrant();
Entrant seira_entrant();
Entrant cusparse_entrant();
std::vector<Entrant> kokkos_kernels_entrants();

/// Seira's count of levels. Throws `Seira::Error` for a matrix that it refuses.
std::int64_t count_levels(const System& system);

}  // namespace Seira::Perf
