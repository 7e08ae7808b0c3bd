// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>

namespace Seira {

enum class Triangle : std::uint8_t { Lower, Upper };

/// With `Unit` the diagonal is taken to be ones, and stored diagonal entries are ignored.
enum class Diagonal : std::uint8_t { Stored, Unit };

/// Whether a solve is with the matrix, its transpose, or its conjugate transpose.
enum class Transpose : std::uint8_t { No, Yes, Conjugate };

/// A symmetric sweep is a forward one and then a backward one.
enum class Sweep : std::uint8_t { Forward, Backward, Symmetric };

struct SweepOptions {
  Sweep direction = Sweep::Forward;
  int sweeps = 1;
  double omega = 1;        ///< the relaxation factor, between 0 and 2
  bool from_zero = false;  ///< start from x = 0, whatever x holds
};

}  // namespace Seira
