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

  /// Undoes a set-up, and if `cold` gives back the memory that the next could use. It is not timed.
  virtual void forget(bool /*cold*/) {}
  virtual void set_up() = 0;
  /// Whether a set-up cannot help doing one timed step too, whose time then does not count.
  [[nodiscard]] virtual bool set_up_solves() const { return false; }
  /// The method's timed step; `solve_usage` names each.
  virtual void solve() = 0;
  virtual void fence() = 0;
  [[nodiscard]] virtual std::vector<double> answer() = 0;
  /// These two are 0 where they are unknown.
  [[nodiscard]] virtual std::size_t kept_bytes() const { return 0; }
  [[nodiscard]] virtual int iterations() const { return 0; }
};

/// Entrants of one library are its variants, of which the fastest right one counts.
struct Entrant {
  std::string library;
  std::string variant;
  std::function<std::unique_ptr<Contender>(const System&)> make;  ///< null where it cannot run
};

struct Result {
  /// With what the first solve takes longer than a later one. The warm one is the least of two.
  double cold_seconds = 0;
  double warm_seconds = 0;
  /// The median over batches of back-to-back solves; 0 for a wrong answer, which is not timed.
  double solve_seconds = 0;
  Verdict verdict;
  bool ran = false;
  std::size_t kept_bytes = 0;
  int iterations = 0;
};

/// With no samples it only runs each call once.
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
