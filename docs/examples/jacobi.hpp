// SPDX-License-Identifier: Apache-2.0
#pragma once

// Jacobi time steps on a square, in which a row waits for its two neighbours alone.

#include <Seira/program/run.hpp>

#include "common.hpp"

namespace Example {

class Jacobi {
 public:
  using Field = Kokkos::View<float**, Kokkos::LayoutRight>;
  static constexpr int width = 256;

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

  /// The top border is hot.
  Jacobi(const Instance& instance, int side) : m_side(side) {
    for (Field* field : {&even.from, &even.to}) {
      *field =
          Seira::make_view<float**, Kokkos::LayoutRight>(instance, "field", side + 2, side + 2);
      Seira::deep_copy(instance, Kokkos::subview(*field, 0, Kokkos::ALL), 1.0F);
    }
    odd = {even.to, even.from};
  }

  void with_program(const Instance& instance, int step_pairs) const {
    const auto stage = [&](const Step& step) {
      return Seira::stage("step", m_side, width, Row{step, m_side}).after(Neighbours());
    };
    Seira::run(instance, "jacobi",
               Seira::repeat(step_pairs, Seira::sequence(stage(even), stage(odd))));
  }

  void with_launches(const Instance& instance, int step_pairs) const {
    using Order = Kokkos::Rank<2, Kokkos::Iterate::Right, Kokkos::Iterate::Right>;
    const Kokkos::MDRangePolicy<Exec, Order> cells(instance.exec(), {0, 0}, {m_side, m_side},
                                                   {1, std::min(m_side, width)});
    for (int pair = 0; pair < step_pairs; ++pair) {
      Kokkos::parallel_for("even", cells, even);
      Kokkos::parallel_for("odd", cells, odd);
    }
  }

  Step even;
  Step odd;

  struct Row {
    Step step;
    int side;

    KOKKOS_FUNCTION void operator()(const Seira::StageMember<Exec>& block) const {
      block.for_each(side, [&](int column) { step(static_cast<int>(block.index()), column); });
    }
  };

  /// The neighbours wrote what a row reads, and read what it overwrites.
  struct Neighbours {
    KOKKOS_FUNCTION Kokkos::Array<std::int64_t, 3> operator()(std::int64_t row) const {
      return {row - 1, row, row + 1};
    }
  };

 private:
  int m_side;
};

}  // namespace Example
