// SPDX-License-Identifier: Apache-2.0
#pragma once

// Jacobi time steps on a square, in which a tile waits for its four neighbours alone.

#include <Seira/program/run.hpp>

#include "common.hpp"

namespace Example {

class Jacobi {
 public:
  using Field = Kokkos::View<float**, Kokkos::LayoutRight>;
  static constexpr int tile_rows = 8;
  static constexpr int tile_columns = 32;

  /// One step of one interior cell; a fixed border surrounds them.
  struct Step {
    Field from;
    Field to;

    KOKKOS_FUNCTION void operator()(int row, int column) const {
      const int i = row + 1;
      const int j = column + 1;
      to(i, j) = 0.25F * (from(i - 1, j) + from(i + 1, j) + from(i, j - 1) + from(i, j + 1));
    }
  };

  /// The top border is hot. `side` is a multiple of 32.
  Jacobi(const Instance& instance, int side) : m_side(side) {
    for (Field* field : {&even.from, &even.to}) {
      *field =
          Seira::make_view<float**, Kokkos::LayoutRight>(instance, "field", side + 2, side + 2);
      Seira::deep_copy(instance, Kokkos::subview(*field, 0, Kokkos::ALL), 1.0F);
    }
    odd = {even.to, even.from};
  }

  void with_program(const Instance& instance, int step_pairs) const {
    const int across = m_side / tile_columns;
    const auto stage = [&](const Step& step) {
      return Seira::stage("step", across * (m_side / tile_rows), tile_rows * tile_columns,
                          Tile{step, across})
          .after(Neighbours{across});
    };
    Seira::run(instance, "jacobi",
               Seira::repeat(step_pairs, Seira::sequence(stage(even), stage(odd))));
  }

  void with_launches(const Instance& instance, int step_pairs) const {
    using Order = Kokkos::Rank<2, Kokkos::Iterate::Right, Kokkos::Iterate::Right>;
    const Kokkos::MDRangePolicy<Exec, Order> cells(instance.exec(), {0, 0}, {m_side, m_side},
                                                   {tile_rows, tile_columns});
    for (int pair = 0; pair < step_pairs; ++pair) {
      Kokkos::parallel_for("even", cells, even);
      Kokkos::parallel_for("odd", cells, odd);
    }
  }

  Step even;
  Step odd;

  struct Tile {
    Step step;
    int across;

    KOKKOS_FUNCTION void operator()(const Seira::StageMember<Exec>& block) const {
      const auto tile = static_cast<int>(block.index());
      const int top = tile / across * tile_rows;
      const int left = tile % across * tile_columns;
      block.for_each(tile_rows, tile_columns, [&](int i, int j) { step(top + i, left + j); });
    }
  };

  /// The neighbours wrote what a tile reads, and read what it overwrites.
  struct Neighbours {
    int across;

    KOKKOS_FUNCTION Kokkos::Array<std::int64_t, 5> operator()(std::int64_t tile) const {
      return {tile, tile - 1, tile + 1, tile - across, tile + across};
    }
  };

 private:
  int m_side;
};

}  // namespace Example
