// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>

namespace Seira {

enum class Triangle : std::uint8_t { Lower, Upper };

/// With `Unit` the diagonal is taken to be ones, and stored diagonal entries are ignored.
enum class Diagonal : std::uint8_t { Stored, Unit };

/// Whether a solve is with the matrix, its transpose, or its conjugate transpose.
enum class Transpose : std::uint8_t { No, Yes, Conjugate };

/// The order in which a sweep or a factorisation takes the rows. With `Multicolor`, each row gets
/// the least colour that none of its earlier neighbours has, and the rows go colour by colour.
/// That is far more parallel, but mostly needs more iterations. Vectors keep the user's order.
enum class Ordering : std::uint8_t { Natural, Multicolor };

struct GaussSeidelOptions {
  Ordering ordering = Ordering::Natural;
};

struct IluOptions {
  /// The k of ILU(k). An entry of the matrix has level 0, and one that comes from two others has
  /// the sum of their levels plus one.
  int fill_level = 0;
  Ordering ordering = Ordering::Natural;
};

/// A symmetric sweep is a forward one and then a backward one.
enum class Sweep : std::uint8_t { Forward, Backward, Symmetric };

struct SweepOptions {
  Sweep direction = Sweep::Forward;
  int sweeps = 1;
  double omega = 1;        ///< the relaxation factor, between 0 and 2
  bool from_zero = false;  ///< start from x = 0, whatever x and its ghosts hold
};

}  // namespace Seira
