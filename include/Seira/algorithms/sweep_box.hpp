// SPDX-License-Identifier: Apache-2.0
#pragma once

// What a recurrence sweeps over.

#include <Seira/algorithms/wavefront_options.hpp>

#include <array>
#include <concepts>
#include <limits>
#include <vector>

namespace Seira {

/// The cells of one sweep, and the corner at which it starts. An extent is from 0 to 2^30.
template <int Rank>
  requires(Rank == 2 || Rank == 3)
struct SweepBox {
  static constexpr int rank = Rank;

  Extents<Rank> extents;
  /// Along a reversed axis the sweep starts at the last cell.
  std::array<bool, Rank> reversed = {};
};

/// One box, or a `std::vector` with a box for each of many independent sweeps.
template <class T>
concept SweepBoxes = std::same_as<T, SweepBox<T::rank>> ||
                     std::same_as<T, std::vector<SweepBox<T::value_type::rank>>>;

/// A cell of a box, or one just outside it. The indices do not depend on the corner.
struct SweepCell {
  /// The box's position in its vector.
  int sweep;
  int i;
  int j;
  /// 0 in two dimensions.
  int k;
};

struct RecurrenceOptions {
  /// Limits the resident teams, for instance to leave room on the device for other work.
  int max_teams = std::numeric_limits<int>::max();
};

}  // namespace Seira
