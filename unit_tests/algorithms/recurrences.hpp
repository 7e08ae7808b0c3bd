// SPDX-License-Identifier: Apache-2.0
#pragma once

// A recurrence that any wrong neighbour, index or boundary changes, and its serial answer.

#include <Seira/algorithms/recurrence.hpp>
#include <Seira/program/run.hpp>

#include "support/test.hpp"

namespace Seira::Test {

/// It has no default constructor, which a value need not have.
template <class Word, int Count>
struct Digest {
  Word words[Count];

  KOKKOS_FUNCTION explicit Digest(unsigned seed) {
    for (int n = 0; n < Count; ++n) words[n] = static_cast<Word>(seed * (2 * n + 1) >> n % 3);
  }
  [[nodiscard]] KOKKOS_FUNCTION unsigned folded() const {
    unsigned sum = 0;
    for (int n = 0; n < Count; ++n) sum = sum * 31 + static_cast<unsigned>(words[n]);
    return sum;
  }
};

/// Each sweep has `pitch[0]` cells in `cells`, which gain their digests.
template <class Value, bool Adjacent = false>
struct Digests {
  static constexpr bool sweeps_are_adjacent = Adjacent;

  unsigned* cells;
  int pitch[3];

  static KOKKOS_FUNCTION unsigned mixed(SweepCell cell) {
    const unsigned sum = cell.sweep * 1009U + cell.i * 7919U + cell.j * 104729U + cell.k * 31337U;
    return sum * 2654435761U >> 7;
  }
  [[nodiscard]] KOKKOS_FUNCTION Value boundary(SweepCell cell) const { return Value(~mixed(cell)); }
  [[nodiscard]] KOKKOS_FUNCTION unsigned load(SweepCell cell) const { return mixed(cell) / 3; }
  KOKKOS_FUNCTION Value operator()(SweepCell cell, Value first, Value second, Value third,
                                   unsigned input) const {
    return Value(mixed(cell) + 9 * input + 3 * first.folded() + 5 * second.folded() +
                 7 * third.folded());
  }
  KOKKOS_FUNCTION void store(SweepCell cell, Value value) const {
    cells[cell.sweep * pitch[0] + cell.i * pitch[1] + cell.j * pitch[2] + cell.k] += value.folded();
  }
  KOKKOS_FUNCTION void reduce(SweepCell cell, Value value, std::uint64_t& sum) const {
    sum += value.folded() ^ mixed(cell);
  }
};

/// Boxes with their serial answers. The volume of one has a border for its boundary.
template <int Rank, class Value, bool Adjacent = false>
class DigestedBoxes {
  using Body = Digests<Value, Adjacent>;

 public:
  explicit DigestedBoxes(std::vector<SweepBox<Rank>> boxes) : m_boxes(std::move(boxes)) {
    int most[3] = {1, 1, 1};
    for (const SweepBox<Rank>& box : m_boxes) {
      for (int axis = 0; axis < Rank; ++axis)
        most[axis] = std::max<int>(most[axis], box.extents.of[axis]);
    }
    m_body = {nullptr, {most[0] * most[1] * most[2], most[1] * most[2], most[2]}};
    m_cells.resize(m_boxes.size() * m_body.pitch[0]);
    m_body.cells = m_cells.data();
    for (int sweep = 0; sweep < std::ssize(m_boxes); ++sweep) m_sums.push_back(by_loops(sweep));
  }

  template <class Exec>
  void expect_by_launch(const Instance<Exec>& a, int max_teams = 1 << 30) const {
    expect<Exec>(1, [&](const Body& body, const auto& sums) {
      recurrence(a, "digests", m_boxes, body, sums, {.max_teams = max_teams});
      a.fence();
    });
  }

  template <class Exec>
  void expect_as_stage(const Instance<Exec>& a, const RunOptions& options) const {
    expect<Exec>(3, [&](const Body& body, const auto& sums) {
      run(a, "thrice", repeat(3, recurrence_stage("digests", m_boxes, body, sums)), options);
      a.fence();
    });
  }

 private:
  template <class Exec, class Work>
  void expect(unsigned times, const Work& work) const {
    const Vector<Exec, unsigned> cells("cells", m_cells.size());
    const auto sums =
        to_view<Exec, std::uint64_t>("sums", std::vector<std::uint64_t>(m_sums.size(), 77));
    Body body = m_body;
    body.cells = cells.data();
    work(body, sums);
    std::vector<unsigned> expected = m_cells;
    for (unsigned& each : expected) each *= times;
    EXPECT_TRUE(same(to_vector(cells), expected));
    EXPECT_TRUE(same(to_vector(sums), m_sums));
  }

  [[nodiscard]] std::uint64_t by_loops(int sweep) const {
    const SweepBox<Rank>& box = m_boxes[sweep];
    int n[3] = {0, 0, 0};
    std::copy_n(box.extents.of, Rank, n);
    const auto index = [&](int axis, int place) {
      return axis == Rank ? 0 : box.reversed[axis % Rank] ? n[axis] - place : place - 1;
    };
    const int row = n[2] + 1, plane = row * (n[1] + 1);
    std::vector<Value> volume;
    std::uint64_t sum = 0;
    for (int at = 0; at < plane * (n[0] + 1); ++at) {
      const int i = at / plane, j = at % plane / row, k = at % row;
      const SweepCell cell{sweep, index(0, i), index(1, j), index(2, k)};
      if (i == 0 || j == 0 || (Rank == 3 && k == 0)) {
        volume.push_back(m_body.boundary(cell));
        continue;
      }
      volume.push_back(m_body(cell, volume[at - plane], volume[at - row],
                              volume[at - (Rank == 3 ? 1 : plane + row)], m_body.load(cell)));
      m_body.store(cell, volume[at]);
      m_body.reduce(cell, volume[at], sum);
    }
    return sum;
  }

  std::vector<SweepBox<Rank>> m_boxes;
  Body m_body{};
  std::vector<unsigned> m_cells;
  std::vector<std::uint64_t> m_sums;
};

/// Each of the extents from `corners` corners in turn.
template <int Rank>
std::vector<SweepBox<Rank>> from_corners(const std::vector<std::array<int, Rank>>& extents,
                                         int corners) {
  std::vector<SweepBox<Rank>> boxes;
  for (const std::array<int, Rank>& each : extents) {
    for (int corner = 0; corner < corners; ++corner) {
      const std::size_t bits = boxes.size();
      boxes.push_back({each});
      for (int axis = 0; axis < Rank; ++axis) boxes.back().reversed[axis] = (bits >> axis & 1) != 0;
    }
  }
  return boxes;
}

}  // namespace Seira::Test
