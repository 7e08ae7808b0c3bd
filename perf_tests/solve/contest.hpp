// SPDX-License-Identifier: Apache-2.0
#pragma once

// Times solvers on one system, all in the same way, and checks their answers.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "solve/system.hpp"

namespace Seira::Perf {

/// One solver. Its constructor puts the system where the solver needs it, and is not timed.
class Contender {
 public:
  Contender() = default;
  Contender(const Contender&) = delete;
  Contender& operator=(const Contender&) = delete;
  virtual ~Contender() = default;

  /// It may be called again, and then starts afresh.
  virtual void set_up() = 0;
  /// The method's timed step; `solve_usage` names each.
  virtual void solve() = 0;
  virtual void fence() = 0;
  [[nodiscard]] virtual std::vector<double> answer() = 0;
  /// Anything else worth printing.
  [[nodiscard]] virtual std::string remark() const { return ""; }
};

/// Entrants of one library are its variants, of which the fastest right one counts.
struct Entrant {
  std::string library;
  std::string variant;
  std::function<std::unique_ptr<Contender>(const System&)> make;  ///< null where it cannot run
};

struct Result {
  /// The least of three, so that pools and buffers are warm.
  double set_up_seconds = 0;
  double first_seconds = 0;
  /// The median over batches of back-to-back solves; 0 for a wrong answer, which is not timed.
  double solve_seconds = 0;
  Verdict verdict;
  bool ran = false;
  std::string remark;
};

Result measure(const Entrant& entrant, const System& system, int samples);

Entrant serial_entrant();
Entrant seira_entrant();
std::vector<Entrant> cusparse_entrants();
std::vector<Entrant> kokkos_kernels_entrants();

/// These need Kokkos Kernels too.
std::unique_ptr<Contender> seira_gmres(const System& system);
std::vector<Entrant> kokkos_kernels_ilu0_entrants();

/// Seira's count of the triangle's levels. Throws `Seira::Error` for a matrix that it refuses.
std::int64_t count_levels(const System& system);

}  // namespace Seira::Perf
